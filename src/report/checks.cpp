#include "report/checks.hpp"

#include <algorithm>

namespace tilefuzz::report {
namespace {

bool lists(const Report& report, Kind kind) { return std::ranges::count(report.checks, kind) != 0; }

// A sweep has several archs, and a bundled target may run on another than its report's.
bool has_tensor_memory(const Report& report) {
  const auto lies_there = [](const Entry& entry) {
    return entry.diagnosis.finding.space == ptx::Space::Tensor;
  };
  return report.arch.find("sm_10") != std::string::npos ||
         report.arch.find("sm_11") != std::string::npos ||
         std::ranges::any_of(report.entries, lies_there);
}

}  // namespace

bool looked_for(const Report& report, Kind kind, std::optional<ptx::Space> space) {
  const bool used_cpu = report.device == "cpu" || report.device == "gpu+cpu";
  return lists(report, kind) || (kind == Kind::Leak && space == ptx::Space::Tensor && used_cpu &&
                                 lists(report, Kind::OutOfBounds));
}

std::vector<Kind> checked_kinds(const Report& report) {
  std::vector<Kind> kinds = report.checks;
  if (!lists(report, Kind::Leak) && looked_for(report, Kind::Leak, ptx::Space::Tensor) &&
      has_tensor_memory(report)) {
    kinds.push_back(Kind::Leak);
  }
  return kinds;
}

std::vector<std::string> check_names(const Report& report) {
  std::vector<std::string> names;
  for (const Kind kind : checked_kinds(report)) {
    names.push_back(std::string(name_of(kind)) + (lists(report, kind) ? "" : " tensor"));
  }
  return names;
}

}  // namespace tilefuzz::report
