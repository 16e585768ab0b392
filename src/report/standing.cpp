#include "report/standing.hpp"

#include <algorithm>

namespace tilefuzz::report {

bool is_forgiven(const Report& report, const Entry& entry) {
  return entry.diagnosis.expected && !report.targets.empty();
}

bool fails_run(const Report& report, const Entry& entry) {
  return is_error(entry.diagnosis.finding) && !is_forgiven(report, entry);
}

Verdict verdict_of(const Report& report) {
  const bool has_error = std::ranges::any_of(
      report.entries, [&](const Entry& entry) { return fails_run(report, entry); });
  if (has_error || !report.missed.empty()) return Verdict::Failed;
  const bool is_stale = std::ranges::count(report.replays, "stale", &Replay::verdict) != 0;
  return is_stale || !report.unchecked.empty() ? Verdict::Incomplete : Verdict::Passed;
}

}  // namespace tilefuzz::report
