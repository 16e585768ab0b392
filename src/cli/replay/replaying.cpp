#include "cli/replay/replaying.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cli/replay/diagnosis.hpp"
#include "cli/workers/uninstrumented.hpp"
#include "finding/wording.hpp"
#include "report/source_lines.hpp"
#include "report/text.hpp"

namespace tilefuzz::cli {
namespace {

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
    if (stored.diagnosis && !stored.diagnosis->differs_from.empty()) {
      build::check_build_name(stored.diagnosis->differs_from);
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(search::message_about(file.path, error));
  }
  return variant;
}

Device device_to_replay(const Session& session, const search::Diagnosis& found,
                        const std::string& arch) {
  // A GPU would not see it, or would hang over it.
  const Kind kind = found.finding.kind;
  const bool needs_cpu = needs_history(kind) || (is_hang(kind) && found.device == "cpu");
  if (needs_cpu && session.options.device == "auto") return cpu_device(session, arch);
  const Device device = choose_device(session, arch);
  return found.device == kUninstrumented && device.is_gpu() ? without_instrumentation(device)
                                                            : device;
}

// Files that agree in all of this share their supervisors.
struct GroupKey {
  HarnessFile harness;
  std::string target;
  std::string build;
  std::string arch;
  std::string device;
  std::string baseline_build;

  auto operator<=>(const GroupKey&) const = default;
};

struct Group {
  Device device;
  std::shared_future<std::vector<TargetBuild>> description;
  std::vector<std::size_t> tasks;
};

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
std::string doubt_about(const Session& session, const search::StoredCase& stored,
                        const Replayed& replayed) {
  const search::Outcome& outcome = replayed.outcome;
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
  const Device& device = replayed.ran_on->device();
  if (stored.diagnosis->device == kUninstrumented && device.name != kUninstrumented) {
    return "it failed only on a GPU, without instrumentation";
  }
  if (stored.diagnosis->differs_from != replayed.ran_on->settings().baseline_build) {
    return "it failed only in comparison with another build";
  }
  if (!device.can_see(stored.diagnosis->finding.kind)) {
    return fmt::format("the {} device cannot see a {}", device.name,
                       name_of(stored.diagnosis->finding.kind));
  }
  // Folders differ between machines, and a missing one fails the build. A missing macro does not.
  const auto macro_of = [](const std::string& flag) { return flag.substr(0, flag.find('=')); };
  const std::vector<std::string> given = words_of(session.options.flags);
  for (const std::string& flag : stored.flags) {
    if (flag.starts_with("-D") && std::ranges::count(given, macro_of(flag), macro_of) == 0) {
      return fmt::format("it was found with {}; give that again", shell_word(flag));
    }
  }
  return {};
}

Replayed replay_on(const Session& session, const StoredFile& file, Supervisor* supervisor,
                   const harness::ResultFiles& results) {
  const search::StoredCase& stored = file.stored;
  Replayed replayed{.answer = {file.path}, .ran_on = supervisor};
  if (supervisor != nullptr) supervisor->restore_time_limit();
  replayed.outcome =
      supervisor ? supervisor->run(stored.config, stored.data_seed, results)
                 : search::Outcome{.rejection = "the harness has no target " + stored.target};
  report::Replay& answer = replayed.answer;
  for (const Finding& found : replayed.outcome.findings) {
    if (stored.diagnosis && is_same_fault(*stored.diagnosis, found) && !replayed.finding) {
      answer.verdict = "reproduced";
      replayed.finding = found;
    } else if (is_error(found)) {
      replayed.other_error = found;
    }
  }
  if (!replayed.finding && replayed.other_error) {
    answer.verdict = stored.diagnosis ? "different" : "failed";
    std::swap(replayed.finding, replayed.other_error);
  }
  if (answer.verdict == "different") {
    const Finding& before = stored.diagnosis.value().finding;
    answer.detail =
        fmt::format("it was {}{}", report::headline_of(before),
                    before.stack.empty() ? "" : " at " + report::place_of(before.stack[0]));
  } else if (!replayed.finding) {
    answer.detail = doubt_about(session, stored, replayed);
    answer.verdict = stored.diagnosis ? "fixed" : "passed";
    if (!answer.detail.empty()) answer.verdict = "stale";
  }
  return replayed;
}

}  // namespace

std::vector<Task> plan_tasks(Session& session, const std::vector<StoredFile>& files,
                             WorkerOutput output) {
  std::map<GroupKey, Group> groups;
  std::vector<Task> tasks;
  for (const StoredFile& file : files) {
    const HarnessFile harness = find_harness(session, file.stored, file.path);
    const build::Variant variant = variant_for(session.options, file);
    const search::Diagnosis found = file.stored.diagnosis.value_or(search::Diagnosis{});
    const Device device = device_to_replay(session, found, variant.arch);
    Group& group = groups[{harness, file.stored.target, variant.build, device.arch, device.name,
                           found.differs_from}];
    if (group.tasks.empty()) {
      group = {device, describe(session, harness, {variant.build, device.arch})};
    }
    group.tasks.push_back(tasks.size());
    tasks.push_back({file});
  }

  for (const auto& [key, group] : groups) {
    const std::vector<TargetBuild>& described = Session::await(group.description);
    const auto subject = std::ranges::find(described, key.target,
                                           [](const TargetBuild& one) { return one.target.name; });
    if (subject == described.end()) continue;
    const auto supervisor = std::make_shared<Supervisor>(
        session, group.device, *subject,
        Supervisor::Settings{.output = output, .baseline_build = key.baseline_build});
    const std::vector<Device> devices = with_cpu_beside(session, group.device);
    const auto beside =
        devices.size() > 1 ? std::make_shared<Supervisor>(*supervisor, devices.back()) : nullptr;
    std::set<search::Point> points;
    for (const std::size_t index : group.tasks) {
      tasks[index].supervisor = supervisor;
      tasks[index].beside = beside;
      const auto point = subject->target.point_for(tasks[index].file.stored.config);
      if (point && subject->target.suits_arch) points.insert(*point);
    }
    supervisor->modules().request({points.begin(), points.end()});
  }
  return tasks;
}

Replayed replay_one(const Session& session, const Task& task, const harness::ResultFiles& results) {
  Replayed first = replay_on(session, task.file, task.supervisor.get(), results);
  const bool is_settled = first.answer.verdict == "reproduced" ||
                          !first.outcome.rejection.empty() ||
                          (first.finding && !is_symptom(first.finding->kind));
  if (!task.beside || is_settled) return first;
  Replayed second = replay_on(session, task.file, task.beside.get(), results);
  first.also_ran_on_cpu = second.also_ran_on_cpu = true;
  const bool is_too_slow = second.finding && second.finding->kind == Kind::Timeout;
  if (second.finding && !is_too_slow) return second;
  if (is_too_slow && !first.finding) {
    first.outcome.unchecked.push_back(too_slow_on_cpu(task.file.stored.target));
  }
  for (const Unchecked& item : second.outcome.unchecked) {
    first.outcome.unchecked.push_back(unchecked_on_cpu(item));
  }
  return first;
}

report::Entry entry_for(const Session& session, const Task& task, const Replayed& replayed,
                        const Finding& found) {
  const search::StoredCase& stored = task.file.stored;
  search::StoredCase crash = stored_case_of(session, *replayed.ran_on, task.file.path.parent_path(),
                                            config_of(replayed.outcome.draws), stored.data_seed);
  search::Diagnosis& diagnosis = crash.diagnosis.emplace(diagnosis_of(*replayed.ran_on, found));
  if (stored.diagnosis && is_same_fault(*stored.diagnosis, found)) {
    diagnosis.is_minimal = stored.diagnosis->is_minimal;
    diagnosis.explanation = stored.diagnosis->explanation;
  }
  report::Entry entry = entry_of(crash, task.file.path);
  entry.replay_arguments.clear();
  return entry;
}

}  // namespace tilefuzz::cli
