// Runs the cases of one build of one target. A worker that crashes or hangs becomes a finding of
// the case that it was running, and the next case gets a new worker. One that is killed from
// outside, or for its memory, only counts if the case ends a new worker too.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/workers/device.hpp"
#include "cli/workers/harness_file.hpp"
#include "cli/workers/point_modules.hpp"
#include "cli/workers/worker_process.hpp"
#include "search/outcome.hpp"

namespace tilefuzz::cli {

class Baseline;

class Supervisor {
 public:
  struct Settings {
    std::vector<std::string> constraints;
    std::uint64_t seed = 0;
    WorkerOutput output = WorkerOutput::Kept;
    std::string baseline_build;  // `run` also fails a case whose results differ from this build's
  };

  Supervisor(Session& session, Device device, TargetBuild subject, Settings settings);
  // The same target and settings, with a worker of its own.
  Supervisor(const Supervisor& sibling, Device device, std::uint64_t seed = 0);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  const Settings& settings() const { return settings_; }
  const Device& device() const { return device_; }
  const TargetBuild& subject() const { return subject_; }
  PointModules& modules() { return modules_; }

  // A configuration whose compile-time values the target does not allow or support is rejected.
  search::Outcome run(const search::Config& config, std::uint32_t data_seed,
                      const harness::ResultFiles& results = {});

  // Nothing if the session stops first.
  std::optional<search::Outcome> try_run(const search::Config& config, std::uint32_t data_seed);

  struct Fuzzed {
    harness::Slice slice;
    harness::Tally tally;
    bool lost_worker = false;  // and with it the cases that its engine had kept
  };
  // The request's points are all supported.
  Fuzzed fuzz(const harness::Fuzz& request);

  // All the time that `run` has spent on cases and on new workers, but not on compiling.
  double run_seconds() const { return run_seconds_; }
  // After a hang, cases get far less than --case-timeout. Undoes that, and says whether it was so.
  bool restore_time_limit();

  // Frees what the worker holds, such as a GPU context.
  void stop_worker();

 private:
  // `excused` is how the last worker ended, if this is the case's second chance.
  search::Outcome run(const search::Genome& genome, const harness::ResultFiles& results = {},
                      const WorkerLost* excused = nullptr);
  Fuzzed recover_from(const WorkerLost& loss, const harness::Fuzz& request);
  void prepare(const std::vector<search::Point>& points);
  void load(const std::vector<search::Point>& points);
  bool may_excuse(const WorkerLost& loss) const;
  void note_excused(const WorkerLost& loss);
  Finding note_loss(const WorkerLost& loss);

  Session& session_;
  Device device_;
  TargetBuild subject_;
  Settings settings_;
  PointModules modules_;
  std::shared_ptr<Baseline> baseline_;
  std::optional<WorkerProcess> worker_;
  std::set<std::filesystem::path> loaded_;
  std::uint64_t workers_started_ = 0;
  int losses_without_a_case_ = 0;  // in a row
  double case_seconds_;
  double run_seconds_ = 0;
};

}  // namespace tilefuzz::cli
