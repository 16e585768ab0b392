#include "report/summary.hpp"

#include <fmt/core.h>

#include <set>

#include "report/checks.hpp"
#include "report/verdict.hpp"
#include "support/wording.hpp"

namespace tilefuzz::report {
namespace {

std::string work_text(const Report& report) {
  std::string launches = counted(report.launches, "launch", "launches");
  if (report.skipped_launches > 0) {
    launches += fmt::format(" (and {} skipped)", grouped(report.skipped_launches));
  }
  if (report.library_calls > 0) launches += " and " + counted(report.library_calls, "library call");
  if (!report.cases) return launches;
  return fmt::format("{} ({} rejected), {}", counted(*report.cases, "case"),
                     grouped(report.rejected), launches);
}

std::string cpu_text(const std::optional<std::uint64_t>& cpu_cases) {
  return cpu_cases ? fmt::format(", and {} on the cpu", counted(*cpu_cases, "case")) : "";
}

std::string use_text(const SuppressionUse& use) {
  const Suppression& suppression = use.suppression;
  const std::string line = fmt::format("{}:{}: {}", use.file, suppression.line, suppression.rule());
  if (use.findings == 0) return "unused suppression: " + line;
  return fmt::format("suppressed {}: {}  # {}", counted(use.findings, "finding"), line,
                     suppression.reason);
}

// A sweep has an entry for each cell that shows a fault, and the fault is reported once.
std::vector<const Entry*> distinct_faults(const Report& report) {
  std::set<std::size_t> repeats;
  if (report.sweep) {
    for (const SweepFault& fault : report.sweep->faults) {
      if (!fault.entries.empty()) repeats.insert(fault.entries.begin() + 1, fault.entries.end());
    }
  }
  std::vector<const Entry*> faults;
  for (std::size_t i = 0; i < report.entries.size(); ++i) {
    if (!repeats.contains(i)) faults.push_back(&report.entries[i]);
  }
  return faults;
}

std::string first_places_of(const std::vector<Frame>& frames) {
  constexpr std::size_t kMostPlaces = 4;
  std::vector<std::string> places;
  for (const Frame& frame : frames | std::views::take(kMostPlaces))
    places.push_back(place_of(frame));
  if (frames.size() > kMostPlaces) places.emplace_back("...");
  return places.empty() ? "" : " (" + joined(places, ", ") + ")";
}

}  // namespace

std::string findings_text(const Report& report) {
  std::uint64_t errors = 0;
  std::uint64_t expected = 0;
  std::uint64_t warnings = 0;
  for (const Entry* entry : distinct_faults(report)) {
    if (!is_error(entry->diagnosis.finding)) {
      ++warnings;
    } else {
      ++(counts_as_expected(report, *entry) ? expected : errors);
    }
  }
  std::vector<std::string> parts;
  if (errors > 0) parts.push_back(counted(errors, "error"));
  if (verdict_of(report) == Verdict::Passed) {
    parts.emplace_back(expected == 0 ? "no errors" : "no unexpected errors");
  }
  if (expected > 0) parts.push_back(counted(expected, "expected finding"));
  if (!report.missed.empty()) {
    parts.push_back(counted(report.missed.size(), "expected finding") + " missed");
  }
  if (warnings > 0) parts.push_back(counted(warnings, "warning"));
  std::uint64_t suppressed = 0;
  for (const SuppressionUse& use : report.suppressions) suppressed += use.findings;
  if (suppressed > 0) parts.push_back(grouped(suppressed) + " suppressed");
  if (report.skipped_findings > 0) {
    parts.push_back(counted(report.skipped_findings, "finding") + " skipped by --checks");
  }
  if (!report.unchecked.empty()) parts.push_back(grouped(report.unchecked.size()) + " unchecked");
  if (count_stale(report) > 0) parts.push_back(counted(count_stale(report), "stale case"));
  return parts.empty() ? "not all was checked" : joined(parts, ", ");
}

std::string missed_text(const std::string& target) {
  return fmt::format("target {} expects a finding, and it was not found", target);
}

std::string device_text(const Report& report) {
  const std::string model = report.device == "gpu" ? fmt::format(" ({})", report.model) : "";
  return fmt::format("{}{}, {}", report.device, model, report.arch);
}

std::string text_of(const TargetSummary& target) {
  const std::string name = printable(fmt::format("{} ({})", target.target, target.build));
  if (!target.skipped.empty()) {
    return fmt::format("{:<32} skipped: {}\n", name, printable(target.skipped));
  }
  const std::string unsupported = target.points_unsupported > 0
                                      ? fmt::format(" ({} unsupported)", target.points_unsupported)
                                      : "";
  if (target.points_built) {
    return fmt::format("{:<32} built {} of {}{}\n", name, *target.points_built,
                       counted(target.points_allowed, "point"), unsupported);
  }
  return fmt::format("{:<32} {} ({} rejected) in {:.1f} s{}, {} of {}{}, corpus {}, {}\n", name,
                     counted(target.cases, "case"), grouped(target.rejected), target.seconds,
                     cpu_text(target.cpu_cases), target.points_run,
                     counted(target.points_allowed, "point"), unsupported,
                     grouped(target.corpus_size),
                     target.findings == 0 ? "no findings" : counted(target.findings, "finding"));
}

std::string text_of(const Replay& replay) {
  return printable(fmt::format("{}: {}{}{}", name_of(replay.verdict), replay.file,
                               replay.detail.empty() ? "" : ": ", replay.detail)) +
         '\n';
}

std::string summary_of(const Report& report) {
  std::vector<std::string> lines;
  for (const Unchecked& item : report.unchecked) {
    const std::string times = item.count > 1 ? fmt::format(" ({} times)", grouped(item.count)) : "";
    lines.push_back(fmt::format("unchecked: {}{}: {}", item.what, times, item.reason));
    if (!item.remedy.empty()) lines.push_back("  remedy: " + item.remedy);
  }
  for (const std::string& target : report.missed) lines.push_back("error: " + missed_text(target));
  for (const SuppressionUse& use : report.suppressions) lines.push_back(use_text(use));
  if (report.vendor_launches > 0) {
    lines.push_back(fmt::format(
        "out of scope: {} of kernels that PyTorch and NVIDIA's libraries ship without PTX",
        counted(report.vendor_launches, "launch", "launches")));
  }
  for (const std::string& note : report.notes) lines.push_back("note: " + note);

  lines.push_back("checks: " + joined(check_names(report), ", "));
  if (report.fallback_sites > 0) {
    lines.push_back(fmt::format("  at {}, the object was not known: any live one was accepted{}",
                                counted(report.fallback_sites, "site"),
                                first_places_of(report.fallback_lines)));
  }
  const char* caveat = verdict_of(report) == Verdict::Incomplete ? "incomplete: " : "";
  lines.push_back(fmt::format("tilefuzz: {}{}; {} on the {}{}", caveat, findings_text(report),
                              work_text(report), device_text(report), cpu_text(report.cpu_cases)));

  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace tilefuzz::report
