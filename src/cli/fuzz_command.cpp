// tilefuzz fuzz: a campaign for each build of each target, several at a time.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>

#include "cli/campaign.hpp"
#include "cli/commands.hpp"
#include "report/summary.hpp"
#include "report/wording.hpp"

namespace tilefuzz::cli {
namespace {

constexpr std::uint64_t kCasesToFindExpected = 20'000;

using Campaigns = std::deque<Campaign>;

// Each target in each build that it is to be fuzzed in.
std::vector<TargetBuild> describe_all(Session& session, const std::vector<HarnessFile>& files,
                                      const Device& device) {
  const std::string& given_build = session.options.build;
  build::Variant variant{.arch = device.arch};
  if (!given_build.empty()) variant.build = given_build;
  std::vector<std::shared_future<std::vector<TargetBuild>>> descriptions;
  descriptions.reserve(files.size());
  for (const HarnessFile& file : files) descriptions.push_back(describe(session, file, variant));

  std::atomic<std::size_t> done = 0;
  const Console::Progress progress(session.console, [&] {
    return fmt::format("compiling harness {} of {}", std::min(done + 1, files.size()),
                       files.size());
  });
  std::vector<TargetBuild> subjects;
  std::map<std::string, std::filesystem::path> file_of_target;
  for (; done < descriptions.size(); ++done) {
    for (const TargetBuild& described : Session::await(descriptions[done])) {
      const auto [known, is_new] =
          file_of_target.emplace(described.target.name, described.file.path);
      if (known->second != described.file.path) {
        throw std::runtime_error(fmt::format("{} and {} both have a target \"{}\"; rename one",
                                             known->second.string(), described.file.path.string(),
                                             known->first));
      }
      if (!is_new) continue;
      const std::vector<std::string>& wanted = described.target.builds;
      const bool chooses = given_build.empty() && !wanted.empty() && !described.file.is_prebuilt();
      for (const std::string& build : chooses ? wanted : std::vector{variant.build}) {
        subjects.push_back(with_build(described, build));
      }
    }
  }
  return subjects;
}

// Why the target cannot run here; empty if it can.
std::string reason_to_skip(const search::Target& target,
                           const std::vector<search::Constraint>& constraints) {
  if (!target.suits_arch) return fmt::format("it needs --arch {}", target.needed_arch);
  if (target.allowed.empty()) return "TILEFUZZ_WHERE allows none of its points";
  if (!target.points_within(constraints).empty()) return {};
  std::vector<std::string> axes;
  axes.reserve(target.axes.size());
  for (const search::CompileAxis& axis : target.axes) {
    axes.push_back(fmt::format("{} ({})", axis.name, search::Domain{axis.values}.text()));
  }
  return "--set matches no allowed combination of " + report::joined(axes, ", ");
}

bool has_default_budget_and_scope(const Options& options) {
  return !options.runs && !options.seconds && !options.points && options.constraints.empty() &&
         options.build.empty() && options.arch.empty();
}

// --runs counts for each campaign. --time is for the whole command, so campaigns share it.
Budget budget_for(const Options& options, std::size_t campaigns, std::size_t at_once) {
  const double rounds = std::ceil(static_cast<double>(campaigns) / static_cast<double>(at_once));
  const double unlimited = std::numeric_limits<double>::infinity();
  return {options.runs.value_or(UINT64_MAX),
          options.seconds.value_or(options.runs ? unlimited : kDefaultSeconds) / rounds,
          has_default_budget_and_scope(options) ? kCasesToFindExpected : 0, campaigns == 1};
}

std::string progress_text(const Campaigns& campaigns) {
  std::uint64_t cases = 0;
  std::size_t finished = 0;
  std::vector<std::string> doing;
  for (const Campaign& campaign : campaigns) {
    cases += campaign.cases_so_far();
    const std::string& name = campaign.subject().target.name;
    const Activity activity = campaign.activity();
    if (activity == Activity::Compiling) doing.push_back("compiling " + name);
    if (activity == Activity::Fuzzing) doing.push_back("fuzzing " + name);
    if (activity == Activity::Shrinking) doing.push_back("shrinking " + name);
    if (activity == Activity::Finished) ++finished;
  }
  return fmt::format("{}, {} of {} done: {}", report::counted(cases, "case"), finished,
                     report::counted(campaigns.size(), "target"), report::joined(doing, ", "));
}

// The first error of any campaign stops them all, and is thrown here.
void run_campaigns(Session& session, const Device& device, Campaigns& campaigns) {
  // Processes that share a GPU take turns in any case, and each change costs more than a case does.
  std::mutex gpu_turn;
  const std::size_t threads = std::min<std::size_t>(session.options.jobs, campaigns.size());
  const Budget budget =
      budget_for(session.options, campaigns.size(), device.is_gpu() ? 1 : threads);
  const Console::Progress progress(session.console, [&] { return progress_text(campaigns); });

  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < campaigns.size() && !Session::is_stopping; i = next++) {
        campaigns[i].run(budget, device.is_gpu() ? &gpu_turn : nullptr);
        if (!Session::is_stopping) session.console.print(report::text_of(campaigns[i].summary()));
      }
    } catch (...) {
      if (!Session::is_stopping.exchange(true)) throw;
    }
  };
  std::vector<std::future<void>> workers;
  workers.reserve(threads);
  for (std::size_t i = 0; i < threads; ++i) workers.push_back(std::async(std::launch::async, work));
  for (std::future<void>& worker : workers) worker.get();
}

// A mistyped value in a list would otherwise be left out in silence.
void check_values_exist(const search::Constraint& constraint,
                        const std::vector<TargetBuild>& subjects) {
  std::vector<search::Value> declared;
  for (const TargetBuild& subject : subjects) {
    const auto& axes = subject.target.axes;
    const auto axis = std::ranges::find(axes, constraint.axis, &search::CompileAxis::name);
    if (axis == axes.end()) return;  // here it may be a run-time axis, with other values
    std::ranges::copy_if(axis->values, std::back_inserter(declared), [&](const auto& value) {
      return std::ranges::count(declared, value) == 0;
    });
  }
  for (const search::Value& typed : constraint.values) {
    if (std::ranges::none_of(declared,
                             [&](const auto& own) { return search::spells(typed, own); })) {
      throw std::runtime_error(fmt::format("--set {}: {} is not a value of {} ({})",
                                           constraint.text, search::text_of(typed), constraint.axis,
                                           search::Domain{declared}.text()));
    }
  }
}

Unchecked interruption() {
  return {"the rest of the budget", "the run was interrupted",
          "run it again; it starts from the corpus"};
}

// A run-time axis is known only once a case has drawn it.
void check_constraints_were_used(const std::vector<search::Constraint>& constraints,
                                 const std::vector<TargetBuild>& subjects,
                                 const Campaigns& campaigns) {
  std::set<std::string> axes;
  for (const TargetBuild& subject : subjects) {
    for (const search::CompileAxis& axis : subject.target.axes) axes.insert(axis.name);
  }
  for (const Campaign& campaign : campaigns) {
    axes.insert(campaign.axes().begin(), campaign.axes().end());
  }
  if (const search::Constraint* unused = unused_constraint(constraints, axes)) {
    throw std::runtime_error(fmt::format("--set {}: no case has an axis \"{}\"; the axes are: {}",
                                         unused->text, unused->axis,
                                         report::joined({axes.begin(), axes.end()}, ", ")));
  }
}

std::vector<std::string> missed_targets(const Campaigns& campaigns, const Device& device) {
  std::vector<std::string> missed;
  for (const Campaign& campaign : campaigns) {
    const search::Target& target = campaign.subject().target;
    const std::optional<Kind> expected = kind_named(target.expected_kind);
    const bool found_in_some_build = std::ranges::any_of(campaigns, [&](const Campaign& other) {
      return other.subject().target.name == target.name && other.found_expected();
    });
    if (expected && device.can_see(*expected) && !found_in_some_build &&
        std::ranges::count(missed, target.name) == 0) {
      missed.push_back(target.name);
    }
  }
  return missed;
}

}  // namespace

Status fuzz(Session& session) {
  const Options& options = session.options;
  const auto constraints = search::parse_constraints(options.constraints);
  const std::vector<HarnessFile> files = find_harnesses(session, options.operands);
  const Device device = choose_device(session, options.arch);
  report::Report report = report_for(device);
  report.seed = options.seed.value_or(std::random_device()());
  report.cases = 0;
  Session::stop_on_signals();

  std::vector<TargetBuild> subjects;
  try {
    subjects = describe_all(session, files, device);
  } catch (const Stopped&) {
    report.unchecked.push_back(interruption());
    return session.finish(report);
  }
  for (const search::Constraint& constraint : constraints) check_values_exist(constraint, subjects);
  session.console.print(
      fmt::format("fuzzing on the {}, seed {}\n", report::device_text(report), *report.seed));
  Campaigns campaigns;
  std::string last_reason;
  for (const TargetBuild& subject : subjects) {
    const std::string reason = reason_to_skip(subject.target, constraints);
    if (reason.empty()) {
      campaigns.emplace_back(session, device, subject, *report.seed);
      continue;
    }
    last_reason = fmt::format("target {} cannot run: {}", subject.target.name, reason);
    report.targets.push_back({subject.target.name, subject.variant.build, reason});
    const bool was_named =
        subject.file.is_bundled ? !options.operands.empty() : !subject.file.only_target.empty();
    if (was_named) report.unchecked.push_back({"target " + subject.target.name, reason});
    if (subjects.size() > 1) session.console.print(report::text_of(report.targets.back()));
  }
  if (campaigns.empty()) throw std::runtime_error(last_reason);

  run_campaigns(session, device, campaigns);
  for (const Campaign& campaign : campaigns) campaign.add_to(report);
  if (Session::is_stopping) {
    report.unchecked.push_back(interruption());
  } else if (has_default_budget_and_scope(options)) {
    report.missed = missed_targets(campaigns, device);
  } else if (report.rejected < report.cases) {
    check_constraints_were_used(constraints, subjects, campaigns);
  }
  return session.finish(report);
}

}  // namespace tilefuzz::cli
