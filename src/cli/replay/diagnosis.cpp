#include "cli/replay/diagnosis.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "finding/wording.hpp"
#include "report/source_lines.hpp"
#include "search/explanation.hpp"
#include "search/shrinker.hpp"

namespace tilefuzz::cli {
namespace {

namespace fs = std::filesystem;

// For shrinking one finding, and again for explaining it. Only slow cases come near this.
constexpr double kSecondsPerPhase = 60;

search::Evaluate evaluator(Supervisor& supervisor, std::uint32_t data_seed) {
  const double deadline = supervisor.run_seconds() + kSecondsPerPhase;
  return [&supervisor, data_seed,
          deadline](const search::Config& config) -> std::optional<search::Outcome> {
    if (supervisor.run_seconds() > deadline) return std::nullopt;
    return supervisor.try_run(config, data_seed);  // what has been shrunk so far is still saved
  };
}

// Shrinking gives up on a hang early, and so may have taken a slow case for one.
bool is_merely_slow(Supervisor& supervisor, const search::Outcome& shrunk,
                    const std::string& identity, std::uint32_t data_seed) {
  if (shrunk.finding_with(identity)->kind != Kind::Timeout || !supervisor.restore_time_limit()) {
    return false;
  }
  const auto again = supervisor.try_run(config_of(shrunk.draws), data_seed);
  return again && again->finding_with(identity) == nullptr;
}

// Of the default build and those that the target names, the ones in which this case passes.
std::vector<std::string> passing_builds(Session& session, const Supervisor& failing_in,
                                        const search::StoredCase& crash) {
  const TargetBuild& subject = failing_in.subject();
  if (subject.file.is_prebuilt()) return {};
  std::set<std::string> builds(subject.target.builds.begin(), subject.target.builds.end());
  builds.insert(build::Variant{}.build);
  builds.erase(subject.variant.build);

  std::vector<std::string> passing;
  for (const std::string& build : builds) {
    Supervisor other(session, failing_in.device(), with_build(subject, build), {});
    try {
      const auto outcome = evaluator(other, crash.data_seed)(crash.config);
      if (outcome && outcome->passed()) passing.push_back(build);
    } catch (const std::runtime_error&) {
      continue;  // a build that nobody asked for need not compile
    }
  }
  return passing;
}

// A target with a planted race expects its symptoms too, where the device cannot see the race.
bool is_expected(const Supervisor& supervisor, const Finding& finding) {
  const search::Target& target = supervisor.subject().target;
  const std::optional<Kind> kind = kind_named(target.expected_kind);
  return target.expects(finding) ||
         (kind && !supervisor.device().can_see(*kind) && is_symptom(finding.kind));
}

fs::path crash_folder(const Session& session, const Supervisor& supervisor) {
  return session.options.out / supervisor.subject().target.name;
}

search::StoredCase crash_of(const Session& session, const Supervisor& supervisor,
                            const search::Outcome& outcome, const std::string& identity,
                            std::uint32_t data_seed) {
  search::StoredCase crash = stored_case_of(session, supervisor, crash_folder(session, supervisor),
                                            config_of(outcome.draws), data_seed);
  crash.diagnosis = diagnosis_of(supervisor, *outcome.finding_with(identity));
  return crash;
}

}  // namespace

bool is_hang(Kind kind) { return kind == Kind::Timeout || kind == Kind::Deadlock; }

bool is_symptom(Kind kind) {
  return is_hang(kind) || kind == Kind::WrongResult || kind == Kind::Trap;
}

search::StoredCase stored_case_of(const Session& session, const Supervisor& supervisor,
                                  const fs::path& folder, search::Config config,
                                  std::uint32_t data_seed) {
  const TargetBuild& subject = supervisor.subject();
  search::StoredCase stored{.target = subject.target.name,
                            .build = subject.variant.build,
                            .arch = subject.variant.arch,
                            .flags = words_of(session.options.flags),
                            .config = std::move(config),
                            .data_seed = data_seed};
  if (!subject.file.is_bundled) {
    stored.harness = subject.file.path;
    stored.harness_relative = fs::proximate(subject.file.path, fs::current_path() / folder);
  }
  return stored;
}

search::Diagnosis diagnosis_of(const Supervisor& supervisor, const Finding& finding) {
  return {.finding = report::with_related_source(finding),
          .source_lines = report::source_lines_of(finding.stack),
          .device = supervisor.device().name,
          .expected = is_expected(supervisor, finding),
          .differs_from = supervisor.settings().baseline_build};
}

std::vector<std::string> replay_arguments_for(const std::vector<std::string>& flags,
                                              const fs::path& file) {
  std::vector<std::string> arguments;
  std::ranges::copy_if(flags, std::back_inserter(arguments), [](std::string_view flag) {
    return flag.size() > 2 && flag[0] == '-' &&
           std::string_view("DILl").find(flag[1]) != std::string_view::npos;
  });
  arguments.push_back(path_operand(file.string()));
  return arguments;
}

report::Entry entry_of(const search::StoredCase& crash, const fs::path& file) {
  return {crash.diagnosis.value(),
          crash.target,
          crash.build,
          crash.arch,
          crash.config,
          file,
          replay_arguments_for(crash.flags, file)};
}

fs::path save_unshrunk(Session& session, const Supervisor& supervisor,
                       const search::Outcome& failing, const std::string& identity,
                       std::uint32_t data_seed) {
  const search::StoredCase crash = crash_of(session, supervisor, failing, identity, data_seed);
  fs::path file = crash_folder(session, supervisor) / search::file_name_for(crash);
  if (!fs::exists(file)) session.try_to_save([&] { search::write_stored_case(file, crash); });
  return file;
}

Diagnosed diagnose(Session& session, Supervisor& supervisor, search::Outcome failing,
                   const std::string& identity, std::uint32_t data_seed) {
  const fs::path file = save_unshrunk(session, supervisor, failing, identity, data_seed);
  search::StoredCase crash = crash_of(session, supervisor, failing, identity, data_seed);
  const search::Evaluate evaluate = evaluator(supervisor, data_seed);
  const std::optional<search::Outcome> again = evaluate(crash.config);
  const bool recurred = !again || again->finding_with(identity) != nullptr;
  if (recurred) {
    search::Shrunk shrunk = search::shrink(failing, identity, evaluate);
    if (config_of(shrunk.outcome.draws) != crash.config &&
        is_merely_slow(supervisor, shrunk.outcome, identity, data_seed)) {
      shrunk = {failing};
    }
    failing = std::move(shrunk.outcome);
    crash = crash_of(session, supervisor, failing, identity, data_seed);
    search::Diagnosis& diagnosis = crash.diagnosis.value();
    diagnosis.is_minimal = shrunk.is_minimal;
    diagnosis.explanation = search::explain(failing, identity, evaluator(supervisor, data_seed));
    diagnosis.explanation.passing_builds = passing_builds(session, supervisor, crash);
  }
  report::Entry entry = entry_of(crash, file);
  if (!session.try_to_save([&] { search::write_stored_case(file, crash); })) {
    entry.crash_file.clear();
    entry.replay_arguments.clear();
  }
  const bool is_smallest = std::ranges::all_of(
      failing.draws, [](const search::Draw& draw) { return draw.complexity() == 0; });
  return {std::move(entry), recurred, is_smallest};
}

}  // namespace tilefuzz::cli
