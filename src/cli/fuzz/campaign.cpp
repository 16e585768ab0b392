#include "cli/fuzz/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "cli/fuzz/harness_advice.hpp"
#include "cli/replay/replaying.hpp"
#include "cli/workers/cutlass_targets.hpp"
#include "report/summary.hpp"
#include "search/point_plan.hpp"
#include "search/random.hpp"

namespace tilefuzz::cli {
namespace {

// Each target, build, shard and stream has cases of its own, whatever else the run holds.
std::uint64_t seed_for(const TargetBuild& subject, const FuzzSettings& settings,
                       std::size_t stream) {
  const std::uint64_t name = search::hash_of(subject.target.name + subject.variant.build);
  const std::uint64_t place = std::uint64_t{settings.shard.index - 1} << 32 | stream;
  return search::derive_seed(settings.seed, name ^ place);
}

}  // namespace

Campaign::Campaign(Session& session, const Assignment& assignment, const FuzzSettings& settings,
                   const ProjectCorpus& project)
    : session_(session),
      settings_(settings),
      devices_(with_cpu_beside(session, assignment.device)),
      compiled_(session, assignment.device, assignment.subject, {session.options.constraints}),
      corpus_(session, subject()),
      findings_(session, devices_, settings.prints_results),
      context_{session, compiled_, {}, corpus_, findings_} {
  const search::Target& target = subject().target;
  const std::vector<search::Point> allowed =
      target.points_within(search::parse_constraints(session.options.constraints));
  const std::size_t usual_points = default_points_of(subject().file, settings.default_points);
  const std::vector<search::Point> plan =
      search::plan_points(target, allowed, session.options.points.value_or(usual_points));
  points_allowed_ = allowed.size();
  points_planned_ = plan.size();
  points_ = settings.shard.share_of(plan);
  context_.batches = compiled_.modules().request(points_);
  const std::size_t planned = points_.size();
  corpus_.load(project, plan, points_);
  // The shrinker compiled each such point alone, so that is how the cache has it.
  for (const search::Point point : std::span(points_).subspan(planned)) {
    context_.batches.push_back(compiled_.modules().request({point}).front());
  }
}

void Campaign::add_streams(const std::vector<Device>& places, const Budget& budget) {
  const auto count = static_cast<std::uint32_t>(places.size());
  for (std::uint32_t i = 0; i < count; ++i) {
    StreamPlan plan{streams_.size() + 1, places[i], seed_for(subject(), settings_, i), budget};
    const search::Shard part{i + 1, count};
    plan.budget.cases = part.share_of(budget.cases);
    plan.budget.cases_to_find_expected = part.share_of(budget.cases_to_find_expected);
    for (std::size_t k = i; k < corpus_.stored().size(); k += count) {
      plan.starts.push_back(corpus_.stored()[k]);
    }
    streams_.emplace_back(context_, std::move(plan));
    ++streams_left_;
  }
}

void Campaign::run(Stream& stream, std::mutex* device_turn) {
  stream.run(device_turn);
  if (--streams_left_ == 0 && !Session::is_stopping) finish();
}

void Campaign::finish() {
  check_some_point_compiles(totals_on(devices_.front()).points_unsupported);
  if (devices_.size() > 1) review_on_cpu();
  findings_.settle_waiting();
  for (const Device& device : devices_) replay_unmet_crashes(device);
  is_finished_ = true;
  if (settings_.prints_results && !Session::is_stopping) {
    session_.console.print(report::text_of(summary()));
  }
}

// The GPU reaches cases that the cpu device's own streams are too slow to.
void Campaign::review_on_cpu() {
  StreamPlan plan{.number = streams_.size() + 1, .device = devices_.back(), .budget = {.cases = 0}};
  const auto owe = [&](const search::Genome& genome) {
    plan.starts.push_back({genome, Start::Origin::Found, /*is_owed=*/true});
  };
  for (const search::Point point : totals_on(devices_.front()).points_run) owe({point});
  for (const Start& start : corpus_.stored()) owe(start.genome);
  for (const Stream& stream : streams_) {
    if (stream.device().is_gpu()) std::ranges::for_each(stream.kept(), owe);
  }
  review_.emplace(context_, std::move(plan)).run(nullptr);
}

// The budget may have ended before a crash file, and --set or an edit may have changed its case.
void Campaign::replay_unmet_crashes(const Device& device) {
  const auto supervisor = std::make_shared<Supervisor>(compiled_, device);
  for (const StoredFile& file : corpus_.crash_files()) {
    const search::Diagnosis& before = file.stored.diagnosis.value();
    const Device& chosen = before.device == "cpu" ? devices_.back() : devices_.front();
    if (chosen.name != device.name || findings_.has(identity_of(before.finding))) continue;
    if (Session::is_stopping) return;
    const Replayed replayed = replay_one(session_, {file, supervisor});
    if (replayed.answer.verdict == "fixed") {
      fixed_.push_back(subject().target.name / file.path.filename());
    }
    for (const Finding& found : replayed.outcome.findings) {
      findings_.take({replayed.outcome, identity_of(found), file.stored.data_seed}, *supervisor,
                     std::nullopt);
    }
  }
}

void Campaign::build() {
  for (const search::Point point : points_) {
    if (!compiled_.modules().module_for(point)) unbuilt_.insert(point);
  }
  check_some_point_compiles(unbuilt_);
  if (settings_.prints_results) session_.console.print(report::text_of(summary()));
}

// Another shard may have the points that do.
void Campaign::check_some_point_compiles(const std::set<search::Point>& unsupported) {
  if (unsupported.size() == points_.size() && points_.size() >= points_planned_) {
    throw compiled_.modules().assertion_error(points_.front());
  }
}

Activity Campaign::activity() const {
  if (is_finished_) return Activity::Finished;
  if (!streams_.empty() && streams_left_ == 0) return Activity::Shrinking;
  Activity busiest = Activity::Waiting;
  for (const Stream& stream : streams_) {
    const Activity activity = stream.activity();
    if (activity != Activity::Finished) busiest = std::max(busiest, activity);
  }
  return busiest;
}

StreamTotals Campaign::totals_on(const Device& device) const {
  StreamTotals totals;
  for (const Stream& stream : streams_) {
    if (stream.device().name == device.name) totals += stream.totals();
  }
  if (review_ && !device.is_gpu()) totals += review_->totals();
  return totals;
}

report::TargetSummary Campaign::summary() const {
  const StreamTotals totals = totals_on(devices_.front());
  report::Report found;
  findings_.add_to(found);
  report::TargetSummary summary{
      .target = subject().target.name,
      .build = subject().variant.build,
      .cases = totals.tally.cases,
      .rejected = totals.tally.rejected,
      .points_allowed = points_allowed_,
      .points_run = totals.points_run.size(),
      .points_unsupported = totals.points_unsupported.size() + unbuilt_.size(),
      .corpus_size = corpus_.cases().size(),
      .findings = found.entries.size(),
      .seconds = totals.seconds,
      .points_planned = points_planned_};
  if (streams_.empty()) summary.points_built = points_.size() - unbuilt_.size();
  if (devices_.size() > 1) summary.cpu_cases = totals_on(devices_.back()).tally.cases;
  return summary;
}

FuzzResult Campaign::result() const {
  const StreamTotals own = totals_on(devices_.front());
  FuzzResult result{report_for(devices_), corpus_.cases(), own.axes, own.failed_points};
  report::Report& report = result.report;
  report.targets = {summary()};
  report.cases = own.tally.cases;
  report.rejected = own.tally.rejected;
  report.launches = own.tally.launches;
  report.fallback_sites = own.fallback_sites;
  report.cpu_cases = report.targets.front().cpu_cases;
  report.unchecked = own.unchecked;
  report.notes = corpus_.notes();
  report.fixed = fixed_;
  findings_.add_to(report);
  const build::Variant& variant = subject().variant;
  for (const Device& device : devices_) {
    merge_into(report.samples,
               {subject().target.name, variant.build, variant.arch, totals_on(device).sample});
  }
  if (devices_.size() > 1) {
    StreamTotals on_cpu = totals_on(devices_.back());
    for (auto& [identity, points] : on_cpu.failed_points) {
      result.failed_points[identity].merge(points);
    }
    for (const Unchecked& item : on_cpu.unchecked) {
      merge_into(report.unchecked, unchecked_on_cpu(item));
    }
  }
  if (own.left_after_hang) {
    report.notes.push_back(fmt::format(
        "target {}: a case hung the gpu, so the search went on with the cpu device alone",
        subject().target.name));
  }
  add_harness_advice({subject().target, own, findings_.smallest_case_fails(),
                      !session_.options.constraints.empty(), points_.size() < points_planned_},
                     report);
  return result;
}

}  // namespace tilefuzz::cli
