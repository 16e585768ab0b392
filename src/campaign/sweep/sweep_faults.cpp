#include "campaign/sweep/sweep_faults.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "campaign/workers/device.hpp"
#include "report/checks.hpp"
#include "report/sweep_pattern.hpp"

namespace tilefuzz::campaign {
namespace {

// Maps each cell that shows a fault to the index of its entry.
using Occurrences = std::map<std::size_t, std::size_t>;

std::vector<std::pair<std::string, int>> lines_in_files_of(const Finding& other,
                                                           const Finding& finding) {
  std::vector<std::pair<std::string, int>> lines;
  for (const Frame& frame : finding.stack) {
    if (frame.line != 0 && std::ranges::count(other.stack, frame.file, &Frame::file) != 0) {
      lines.emplace_back(frame.file, frame.line);
    }
  }
  return lines;
}

bool is_identical(const Finding& left, const Finding& right) {
  return identity_of(left) == identity_of(right);
}

// Each compiler has headers of its own for CUDA's intrinsics.
bool is_alike(const Finding& left, const Finding& right) {
  const auto lines = lines_in_files_of(right, left);
  return left.kind == right.kind && left.space == right.space && !lines.empty() &&
         lines == lines_in_files_of(left, right);
}

std::vector<Occurrences> fold_entries(const report::Report& report) {
  const std::vector<report::SweepCell>& cells = report.sweep->cells;
  std::vector<Occurrences> faults;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const auto joins_a_fault = [&](std::size_t entry, auto matches) {
      const auto fault = std::ranges::find_if(faults, [&](const Occurrences& known) {
        const auto [first_cell, first_entry] = *known.begin();
        return !known.contains(cell) && cells[first_cell].subject == cells[cell].subject &&
               matches(report.entries[first_entry].diagnosis.finding,
                       report.entries[entry].diagnosis.finding);
      });
      return fault != faults.end() && fault->emplace(cell, entry).second;
    };
    std::vector<std::size_t> entries = cells[cell].entries;
    std::erase_if(entries, [&](std::size_t entry) { return joins_a_fault(entry, is_identical); });
    std::erase_if(entries, [&](std::size_t entry) { return joins_a_fault(entry, is_alike); });
    for (const std::size_t entry : entries) faults.push_back({{cell, entry}});
  }
  return faults;
}

bool looked_for(const Cell& cell, const search::Diagnosis& diagnosis) {
  if (device_kind_named(diagnosis.device) == DeviceKind::UninstrumentedGpu && !cell.device.is_gpu())
    return false;
  return report::looked_for(cell.report, diagnosis.finding.kind, diagnosis.finding.space);
}

std::string where_in_matrix(const report::Report& report, const std::vector<Cell>& cells,
                            const Occurrences& fault) {
  const auto [first_cell, first_entry] = *fault.begin();
  std::vector<build::Variant> failing;
  std::vector<build::Variant> passing;
  bool some_cannot_see_it = false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (fault.contains(i)) {
      failing.push_back({cell.build, cell.device.arch});
    } else if (cell.subject == cells[first_cell].subject && cell.report.launches > 0) {
      const bool can_tell = looked_for(cell, report.entries[first_entry].diagnosis);
      if (can_tell) passing.push_back({cell.build, cell.device.arch});
      some_cannot_see_it |= !can_tell;
    }
  }
  return report::cells_pattern(failing, passing) +
         (some_cannot_see_it ? ", of those on a device that can see it" : "");
}

// Says at which points a fault occurs. The text is empty unless the target has several.
std::string where_among_points(const report::Report& report, const std::vector<Cell>& cells,
                               const Occurrences& fault) {
  std::set<search::Point> failed;
  std::map<search::Point, search::Config> tried;
  for (const auto& [index, entry] : fault) {
    const Cell& cell = cells[index];
    const auto own = cell.failed_points.find(identity_of(report.entries[entry].diagnosis.finding));
    if (own != cell.failed_points.end()) failed.insert(own->second.begin(), own->second.end());
    for (const auto& [point, config] : cell.points) {
      if (failed.contains(point) || cell.passed_points.contains(point)) {
        tried.emplace(point, config);
      }
    }
  }
  std::vector<search::Config> failing;
  std::vector<search::Config> passing;
  for (const auto& [point, config] : tried) {
    (failed.contains(point) ? failing : passing).push_back(config);
  }
  return failing.empty() || tried.size() < 2 ? "" : "; " + report::points_pattern(failing, passing);
}

}  // namespace

std::vector<report::SweepFault> faults_of(const report::Report& report,
                                          const std::vector<Cell>& cells) {
  std::vector<report::SweepFault> faults;
  for (const Occurrences& occurrences : fold_entries(report)) {
    report::SweepFault& fault = faults.emplace_back();
    fault.subject = cells[occurrences.begin()->first].subject;
    for (const auto& [cell, entry] : occurrences) fault.entries.push_back(entry);
    fault.pattern = where_in_matrix(report, cells, occurrences) +
                    where_among_points(report, cells, occurrences);
  }
  return faults;
}

}  // namespace tilefuzz::campaign
