#include "cli/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "cli/diagnosis.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"
#include "search/point_plan.hpp"
#include "search/random.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

constexpr double kSliceSeconds = 0.1;
constexpr std::uint64_t kCasesBeforeNextBatchPerPoint = 3;
constexpr std::size_t kMaxQueuedPerSlice = 64;
// A harness that crashes often would otherwise spend its budget on teaching new workers.
constexpr std::size_t kCasesForNewWorker = 16;
constexpr std::uint64_t kCasesToFindOneThatRuns = 200'000;
constexpr std::uint64_t kCasesToDrawEveryAxis = 1000;
constexpr double kSuspectRejectedShare = 0.9;

// Each target and build has cases of its own, whatever else the run holds.
std::uint64_t seed_for(const TargetBuild& subject, std::uint64_t seed) {
  return search::derive_seed(seed, search::hash_of(subject.target.name + subject.variant.build));
}

}  // namespace

Campaign::Campaign(Session& session, const Device& device, const TargetBuild& subject,
                   std::uint64_t seed)
    : session_(session),
      supervisor_(session, device, subject, {session.options.constraints, seed_for(subject, seed)}),
      constraints_(search::parse_constraints(session.options.constraints)),
      folder_(session.options.out / subject.target.name) {
  const search::Target& target = subject.target;
  for (const search::CompileAxis& axis : target.axes) axes_.insert(axis.name);
  const std::vector<search::Point> allowed = target.points_within(constraints_);
  points_allowed_ = allowed.size();
  std::vector<search::Point> plan =
      search::plan_points(target, allowed, session.options.points.value_or(kDefaultPoints));
  load_stored_cases(plan);
  std::ranges::move(supervisor_.modules().request(plan), std::back_inserter(batches_));
}

// Seeds, the corpus and earlier crash files. The point of a crash file is built even if the plan
// left it out, so that a finding stays found.
void Campaign::load_stored_cases(std::vector<search::Point>& plan) {
  const search::Target& target = subject().target;
  std::vector<fs::path> files = search::stored_cases_in(folder_);
  std::ranges::stable_partition(files, [&](auto& file) { return file.parent_path() == folder_; });
  if (subject().file.is_bundled) {
    std::ranges::move(search::stored_cases_in(session_.installation.seeds / target.name),
                      std::back_inserter(files));
  }
  const std::vector<search::Point> in_scope = target.points_within(constraints_);
  for (const fs::path& file : files) {
    search::StoredCase stored;
    try {
      stored = search::read_stored_case(file);
    } catch (const std::runtime_error& error) {
      notes_.push_back(fmt::format("left out {}", error.what()));
      continue;
    }
    const std::optional<search::Point> point = target.point_for(stored.config);
    if (!point || std::ranges::count(in_scope, *point) == 0) continue;
    if (stored.diagnosis && std::ranges::count(plan, *point) == 0) plan.push_back(*point);
    stored_.emplace(*point,
                    search::Genome::of_config(target, *point, stored.config, stored.data_seed));
  }
}

void Campaign::run(const Budget& budget, std::mutex* device_turn) {
  while (has_budget(budget)) {
    if (!batches_.empty() && tally_.cases >= next_admission_) {
      admit_batch();
      continue;
    }
    if (points_.empty()) throw supervisor_.modules().assertion_error(unsupported_.front());

    activity_ = Activity::Fuzzing;
    const harness::Fuzz request = next_request(budget);
    // A point's first case is mostly the driver compiling it, which need not hold others up.
    const bool is_warming = !queue_.empty() && queue_.front().is_first_of_point;
    std::unique_lock<std::mutex> turn;
    if (device_turn != nullptr && !is_warming) turn = std::unique_lock(*device_turn);
    Supervisor::Fuzzed fuzzed = supervisor_.fuzz(request);
    if (turn) turn.unlock();
    take_in(std::move(fuzzed), request.queue.size());
  }
  supervisor_.stop_worker();
  activity_ = Activity::Finished;
}

bool Campaign::has_budget(const Budget& budget) const {
  if (Session::is_stopping || tally_.cases >= budget.cases) return false;
  if (is_futile(budget)) return false;
  if (seconds_ < budget.seconds) return true;
  const std::optional<Kind> expected = kind_named(subject().target.expected_kind);
  return expected && supervisor_.device().can_see(*expected) && !found_expected() &&
         tally_.cases < budget.cases_to_find_expected;
}

// A mistake in --set or in the harness should not take the whole budget to be told.
bool Campaign::is_futile(const Budget& budget) const {
  if (!batches_.empty()) return false;
  if (tally_.rejected == tally_.cases) return tally_.cases >= kCasesToFindOneThatRuns;
  return budget.is_only_target && tally_.cases - tally_.rejected >= kCasesToDrawEveryAxis &&
         unused_constraint(constraints_, axes_) != nullptr;
}

// Each new point first runs its smallest case. Its stored cases queue up behind those.
void Campaign::admit_batch() {
  activity_ = Activity::Compiling;
  const std::size_t points_before = points_.size();
  for (const search::Point point : batches_.front()) {
    (supervisor_.modules().module_for(point) ? points_ : unsupported_).push_back(point);
  }
  batches_.pop_front();
  const auto joined = std::span(points_).subspan(points_before);
  for (const search::Point point : std::views::reverse(joined)) queue_.push_front({{point}, true});
  for (const search::Point point : joined) {
    const auto [first, last] = stored_.equal_range(point);
    for (const auto& entry : std::ranges::subrange(first, last)) {
      queue_.push_back({entry.second});
      corpus_.push_back(entry.second);
    }
  }
  next_admission_ = tally_.cases + joined.size() * kCasesBeforeNextBatchPerPoint;
}

harness::Fuzz Campaign::next_request(const Budget& budget) const {
  harness::Fuzz request{budget.cases - tally_.cases, kSliceSeconds, points_, {}, identities_};
  if (seconds_ < budget.seconds) {
    request.max_seconds = std::min(kSliceSeconds, budget.seconds - seconds_);
  }
  if (!batches_.empty()) {
    request.max_cases = std::min(request.max_cases, next_admission_ - tally_.cases);
  }
  for (const Start& start : queue_ | std::views::take(kMaxQueuedPerSlice)) {
    if (start.is_first_of_point != queue_.front().is_first_of_point) break;
    request.queue.push_back(start.genome);
  }
  if (!queue_.empty()) request.max_cases = std::min(request.max_cases, request.queue.size());
  return request;
}

void Campaign::take_in(Supervisor::Fuzzed fuzzed, std::size_t queued) {
  harness::Slice& slice = fuzzed.slice;
  const std::size_t dequeued = std::min<std::uint64_t>(queued, fuzzed.tally.cases);
  queue_.erase(queue_.begin(), queue_.begin() + static_cast<std::ptrdiff_t>(dequeued));
  tally_ += fuzzed.tally;
  cases_so_far_ = tally_.cases;
  seconds_ += slice.seconds;
  fallback_sites_ += slice.fallback_sites;
  axes_.insert(slice.new_axes.begin(), slice.new_axes.end());
  for (const auto& [reason, count] : slice.rejections) rejections_[reason] += count;
  for (Unchecked& item : slice.unchecked) merge_into(unchecked_, std::move(item));
  for (const harness::KeptCase& kept : slice.kept) keep(kept);
  if (slice.failing) report_findings(*slice.failing);

  if (fuzzed.lost_worker && queued == 0) {
    for (const search::Genome& genome :
         std::views::reverse(corpus_) | std::views::take(kCasesForNewWorker)) {
      queue_.push_back({genome});
    }
  }
}

void Campaign::keep(const harness::KeptCase& kept) {
  const search::Target& target = subject().target;
  const fs::path folder = folder_ / "corpus";
  const search::StoredCase stored =
      stored_case_of(session_, supervisor_, folder, kept.config, kept.data_seed);
  search::write_stored_case(folder / search::file_name_for(stored), stored);
  corpus_.push_back(search::Genome::of_config(target, target.point_for(kept.config).value(),
                                              kept.config, kept.data_seed));
}

void Campaign::report_findings(const harness::FailingCase& failing) {
  activity_ = Activity::Shrinking;
  for (const search::Draw& draw : failing.outcome.draws) axes_.insert(draw.axis);
  for (const Finding& finding : failing.outcome.findings) {
    const std::string identity = identity_of(finding);
    if (std::ranges::count(identities_, identity) != 0) continue;
    identities_.push_back(identity);
    const Diagnosed diagnosed =
        diagnose(session_, supervisor_, failing.outcome, identity, failing.genome.data_seed);
    session_.console.print(fmt::format("\n{}\n", report::text_of(diagnosed.entry)));
    entries_.push_back(diagnosed.entry);
    if (!diagnosed.recurred) {
      notes_.push_back(fmt::format(
          "{} did not fail again, so it is not shrunk: it depends on timing or on earlier cases",
          diagnosed.entry.crash_file));
    }
    smallest_case_fails_ |= diagnosed.is_smallest_case && !diagnosed.entry.diagnosis.expected &&
                            severity_of(finding.kind) == Severity::Error;
  }
}

bool Campaign::found_expected() const {
  return std::ranges::any_of(entries_, [](const auto& entry) { return entry.diagnosis.expected; });
}

report::TargetSummary Campaign::summary() const {
  return {.target = subject().target.name,
          .build = subject().variant.build,
          .cases = tally_.cases,
          .rejected = tally_.rejected,
          .points_allowed = points_allowed_,
          .points_run = points_.size() - std::ranges::count_if(queue_, &Start::is_first_of_point),
          .points_unsupported = unsupported_.size(),
          .corpus_size = corpus_.size(),
          .findings = entries_.size(),
          .seconds = seconds_};
}

void Campaign::add_to(report::Report& report) const {
  report.targets.push_back(summary());
  report.cases = report.cases.value_or(0) + tally_.cases;
  report.rejected += tally_.rejected;
  report.launches += tally_.launches;
  report.fallback_sites += fallback_sites_;
  std::ranges::copy(entries_, std::back_inserter(report.entries));
  std::ranges::copy(notes_, std::back_inserter(report.notes));
  for (const Unchecked& item : unchecked_) merge_into(report.unchecked, item);
  if (tally_.cases > 0) add_advice(report);
}

// The signs that the fault lies in the harness, not in the kernel.
void Campaign::add_advice(report::Report& report) const {
  const std::string name = "target " + subject().target.name;
  const std::string advice =
      fmt::format("look at the harness, {}:{}", subject().target.file, subject().target.line);
  const bool has_error = std::ranges::any_of(entries_, [](const report::Entry& entry) {
    return !entry.diagnosis.expected &&
           severity_of(entry.diagnosis.finding.kind) == Severity::Error;
  });
  // Under --set, the smallest case is merely the one that was asked for.
  if (constraints_.empty() && (smallest_case_fails_ || (has_error && tally_.passed == 0))) {
    report.notes.push_back(
        fmt::format("{}: even the smallest case fails, so first {}", name, advice));
  }

  const double rejected_share =
      static_cast<double>(tally_.rejected) / static_cast<double>(tally_.cases);
  if (rejected_share >= kSuspectRejectedShare && !rejections_.empty()) {
    const auto commonest = std::ranges::max_element(
        rejections_, {}, [](const auto& reason_and_count) { return reason_and_count.second; });
    const std::string problem =
        fmt::format("{} of {} were rejected, mostly by: {}", report::grouped(tally_.rejected),
                    report::counted(tally_.cases, "case"), commonest->first);
    if (tally_.rejected == tally_.cases) {
      report.unchecked.push_back({name, problem, advice});
    } else {
      report.notes.push_back(fmt::format("{}: {}; {}", name, problem, advice));
    }
  }
  if (tally_.launches == 0 && tally_.passed > 0) {
    report.unchecked.push_back({name, "no case launched a kernel", advice});
  }
}

}  // namespace tilefuzz::cli
