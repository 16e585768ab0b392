// tilefuzz replay and tilefuzz minimize: both start by running a stored case again.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/stored_files.hpp"
#include "report/source_lines.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "report/wording.hpp"

namespace tilefuzz::cli {
namespace {

// A stored case with the supervisor that can run it; null if the harness has lost its target.
struct Task {
  StoredFile file;
  std::shared_ptr<Supervisor> supervisor;
};

// The stored variant, unless the command line names another.
build::Variant variant_for(const Options& options, const StoredFile& file) {
  build::Variant variant;
  const search::StoredCase& stored = file.stored;
  if (!stored.build.empty() && stored.build != kPrebuilt) variant.build = stored.build;
  if (!options.build.empty()) variant.build = options.build;
  variant.arch = options.arch.empty() ? stored.arch : options.arch;
  try {
    build::check_build_name(variant.build);
    if (!variant.arch.empty()) build::check_arch_name(variant.arch);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.path.string(), error.what()));
  }
  return variant;
}

// Cases of one target and variant share a supervisor, and their points compile together.
std::vector<Task> plan_tasks(Session& session, const std::vector<StoredFile>& files,
                             WorkerOutput output) {
  struct Group {
    Device device;
    std::shared_future<std::vector<TargetBuild>> description;
    std::vector<std::size_t> tasks;
  };
  std::map<std::tuple<HarnessFile, std::string, std::string, std::string>, Group> groups;
  std::vector<Task> tasks;
  for (const StoredFile& file : files) {
    const HarnessFile harness = find_harness(session, file.stored, file.path);
    const build::Variant variant = variant_for(session.options, file);
    Group& group = groups[{harness, file.stored.target, variant.build, variant.arch}];
    if (group.tasks.empty()) {
      group.device = choose_device(session, variant.arch);
      group.description = describe(session, harness, {variant.build, group.device.arch});
    }
    group.tasks.push_back(tasks.size());
    tasks.push_back({file});
  }

  for (const auto& [key, group] : groups) {
    const std::vector<TargetBuild>& described = Session::await(group.description);
    const auto subject = std::ranges::find(described, std::get<1>(key),
                                           [](const TargetBuild& one) { return one.target.name; });
    if (subject == described.end()) continue;
    const auto supervisor = std::make_shared<Supervisor>(session, group.device, *subject,
                                                         Supervisor::Settings{.output = output});
    std::set<search::Point> points;
    for (const std::size_t index : group.tasks) {
      tasks[index].supervisor = supervisor;
      const auto point = subject->target.point_for(tasks[index].file.stored.config);
      if (point && subject->target.suits_arch) points.insert(*point);
    }
    supervisor->modules().request({points.begin(), points.end()});
  }
  return tasks;
}

// An edit moves lines, so a place also counts as the same if its text is.
bool is_same_fault(const search::Diagnosis& stored, const Finding& found) {
  const Finding& before = stored.finding;
  if (identity_of(before) == identity_of(found)) return true;
  if (before.kind != found.kind || before.space != found.space) return false;
  return !found.stack.empty() && !stored.source_lines.empty() &&
         !stored.source_lines.front().empty() &&
         stored.source_lines == report::source_lines_of(found.stack);
}

const search::Setting* first_absent_from(const search::Config& config,
                                         const search::Config& settings) {
  const auto absent = std::ranges::find_if(settings, [&](const search::Setting& setting) {
    return search::find_value(config, setting.axis) == nullptr;
  });
  return absent == settings.end() ? nullptr : &*absent;
}

// Why a case that shows no fault proves nothing; empty if it does prove something.
std::string doubt_about(const Session& session, const Task& task, const search::Outcome& outcome) {
  const search::StoredCase& stored = task.file.stored;
  if (!outcome.rejection.empty()) return "the case is rejected: " + outcome.rejection;
  if (!outcome.unchecked.empty()) return "a part of the case could not be checked";
  if (outcome.launches == 0 && (!stored.diagnosis || !stored.diagnosis->finding.kernel.empty())) {
    return "the case launches no kernel";
  }
  const search::Config ran = config_of(outcome.draws);
  for (const auto& [axis, value] : stored.config) {
    const search::Value* used = search::find_value(ran, axis);
    if (used != nullptr && !search::spells(value, *used)) {
      return fmt::format("the harness does not allow {}={}", axis, search::text_of(value));
    }
  }
  if (!stored.diagnosis) return {};

  const search::Setting* dropped = first_absent_from(ran, stored.config);
  const search::Setting* added = first_absent_from(stored.config, ran);
  if (dropped != nullptr && added != nullptr) {
    return fmt::format("the harness now draws {} and not {}; rename the axis in the file",
                       added->axis, dropped->axis);
  }
  const Device& device = task.supervisor->device();
  if (!device.can_see(stored.diagnosis->finding.kind)) {
    return fmt::format("the {} device cannot see a {}", device.name,
                       name_of(stored.diagnosis->finding.kind));
  }
  // Folders differ between machines, and a missing one fails the build. A missing macro does not.
  const auto macro_of = [](const std::string& flag) { return flag.substr(0, flag.find('=')); };
  const std::vector<std::string> given = words_of(session.options.flags);
  for (const std::string& flag : stored.flags) {
    if (flag.starts_with("-D") && std::ranges::count(given, macro_of(flag), macro_of) == 0) {
      return fmt::format("it was found with {}; give that again", flag);
    }
  }
  return {};
}

struct Replayed {
  report::Replay answer;
  search::Outcome outcome;
  std::optional<Finding> finding;  // the stored one met again, or else any error
};

Replayed replay_one(const Session& session, const Task& task) {
  const search::StoredCase& stored = task.file.stored;
  Replayed replayed{{task.file.path}};
  replayed.outcome =
      task.supervisor ? task.supervisor->run(stored.config, stored.data_seed)
                      : search::Outcome{.rejection = "the harness has no target " + stored.target};
  report::Replay& answer = replayed.answer;
  for (const Finding& found : replayed.outcome.findings) {
    if (stored.diagnosis && is_same_fault(*stored.diagnosis, found) && !replayed.finding) {
      answer.verdict = "reproduced";
      replayed.finding = found;
    } else if (severity_of(found.kind) == Severity::Error && answer.verdict != "reproduced") {
      answer.verdict = stored.diagnosis ? "different" : "failed";
      replayed.finding = found;
    }
  }
  if (answer.verdict == "different") {
    const Finding& before = stored.diagnosis.value().finding;
    answer.detail =
        fmt::format("it was {}{}", report::headline_of(before),
                    before.stack.empty() ? "" : " at " + report::place_of(before.stack[0]));
  } else if (!replayed.finding) {
    answer.detail = doubt_about(session, task, replayed.outcome);
    answer.verdict = stored.diagnosis ? "fixed" : "passed";
    if (!answer.detail.empty()) answer.verdict = "stale";
  }
  return replayed;
}

// The report names the first device that is used.
report::Report start_report(const Session& session, const std::vector<Task>& tasks) {
  const auto runnable =
      std::ranges::find_if(tasks, [](const Task& task) { return !!task.supervisor; });
  report::Report report =
      report_for(runnable != tasks.end() ? runnable->supervisor->device()
                                         : choose_device(session, session.options.arch));
  report.cases = 0;
  return report;
}

void count(const Replayed& replayed, report::Report& report) {
  report.cases = report.cases.value_or(0) + 1;
  report.rejected += replayed.outcome.rejection.empty() ? 0 : 1;
  report.launches += replayed.outcome.launches;
  for (const Unchecked& item : replayed.outcome.unchecked) merge_into(report.unchecked, item);
  report.replays.push_back(replayed.answer);
}

report::Entry entry_for(const Session& session, const Task& task, const Replayed& replayed) {
  const search::StoredCase& stored = task.file.stored;
  search::StoredCase crash = stored_case_of(session, *task.supervisor, task.file.path.parent_path(),
                                            config_of(replayed.outcome.draws), stored.data_seed);
  search::Diagnosis& diagnosis =
      crash.diagnosis.emplace(diagnosis_of(*task.supervisor, replayed.finding.value()));
  if (stored.diagnosis && replayed.answer.verdict == "reproduced") {
    diagnosis.is_minimal = stored.diagnosis->is_minimal;
    diagnosis.explanation = stored.diagnosis->explanation;
  }
  report::Entry entry = entry_of(crash, task.file.path);
  entry.replay_arguments.clear();
  return entry;
}

}  // namespace

Status replay(Session& session) {
  const std::vector<Task> tasks =
      plan_tasks(session, read_stored_files(session.options.operands), WorkerOutput::Shown);
  report::Report report = start_report(session, tasks);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Task& task = tasks[i];
    const Replayed replayed = replay_one(session, task);
    count(replayed, report);
    if (replayed.finding) {
      report.entries.push_back(entry_for(session, task, replayed));
      session.console.print(report::text_of(report.entries.back()));
    }
    if (replayed.answer.verdict != "passed")
      session.console.print(report::text_of(replayed.answer));
    const bool is_needed_next = i + 1 < tasks.size() && tasks[i + 1].supervisor == task.supervisor;
    if (task.supervisor && !is_needed_next) task.supervisor->stop_worker();
  }
  return session.finish(report);
}

Status minimize(Session& session) {
  const std::filesystem::path path = session.options.operands.at(0);
  const std::vector<Task> tasks =
      plan_tasks(session, {{path, search::read_stored_case(path)}}, WorkerOutput::Kept);
  const Task& task = tasks.front();
  report::Report report = start_report(session, tasks);
  Replayed replayed = replay_one(session, task);
  count(replayed, report);
  session.console.print(report::text_of(replayed.answer));
  if (replayed.finding) {
    Session::stop_on_signals();
    const Console::Progress progress(session.console, [] { return "shrinking"; });
    report.entries.push_back(diagnose(session, *task.supervisor, std::move(replayed.outcome),
                                      identity_of(*replayed.finding), task.file.stored.data_seed)
                                 .entry);
    session.console.print(report::text_of(report.entries.back()));
  }
  return session.finish(report);
}

}  // namespace tilefuzz::cli
