#include "cpu/exec/scheduler.hpp"

#include <algorithm>

#include "cpu/exec/stall.hpp"

namespace tilefuzz::cpu {
namespace {

// A block may wait for another with plain loads, or write as it waits, and then never seems to
// spin.
constexpr std::uint64_t kQuietRoundsPerDoubling = 256;
constexpr std::uint64_t kRoundsPerExtraCluster = 1 << 16;

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch), cluster_count_(volume(launch.cluster_count)) {}

  void run() {
    start_clusters(launch_.config.cooperative ? cluster_count_ : 1);
    while (!launch_.running.empty()) {
      const Progress before = launch_.progress;
      const bool any_ran = run_round();
      retire_finished();
      if (launch_.running.empty()) {
        launch_.memory.marks().tidy_if_worthwhile();
        start_clusters(1);
      } else if (++rounds_ % kRoundsPerExtraCluster == 0) {
        if (start_resident_clusters(1)) stall_.reset();
      }
      if (launch_.progress.changes == before.changes) {
        handle_quiet_round(before, any_ran);
      } else {
        quiet_rounds_ = 0;
        stall_.reset();
      }
    }
  }

 private:
  bool run_round() {
    bool any_ran = false;
    launch_.clock.begin_round();
    launch_.for_each_live_warp([&](WarpState& warp) { any_ran = warp.take_turn() || any_ran; });
    return any_ran;
  }

  void retire_finished() {
    std::erase_if(launch_.running, [&](Cluster* cluster) {
      if (!cluster->has_finished()) return false;
      for (Block* block : cluster->blocks) launch_.blocks.give_back(*block);
      launch_.clusters.give_back(*cluster);
      return true;
    });
  }

  bool start_clusters(std::uint64_t wanted) {
    const std::uint64_t count = std::min(wanted, cluster_count_ - launch_.started_clusters);
    for (std::uint64_t i = 0; i < count; ++i) {
      launch_.running.emplace_back(&launch_.clusters.take())
          ->start(launch_, launch_.started_clusters++);
    }
    return count != 0;
  }

  // As many of them as a GPU would hold beside those that run.
  bool start_resident_clusters(std::uint64_t wanted) {
    const LaunchConfig& config = launch_.config;
    const std::uint64_t shared_bytes =
        launch_.kernel->attributes.static_shared_bytes + config.dynamic_shared_bytes;
    const std::uint64_t resident =
        std::uint64_t{config.sm_count} *
        resident_blocks_per_sm(launch_.limits, volume(config.block), shared_bytes) /
        volume(launch_.cluster_size);
    const std::uint64_t running = launch_.running.size();
    return running < resident && start_clusters(std::min(wanted, resident - running));
  }

  // No thread has written anything in this round.
  void handle_quiet_round(const Progress& before, bool any_ran) {
    const Progress& now = launch_.progress;
    if (!any_ran) launch_.witness.report(launch_);
    const bool may_need_other_blocks =
        ++quiet_rounds_ % kQuietRoundsPerDoubling == 0 || now.global_spins != before.global_spins;
    const bool started = may_need_other_blocks && start_resident_clusters(launch_.running.size());
    if (!started) stall_.note_quiet_round(quiet_rounds_);
    if (started || now.work != before.work) {
      stall_.reset();
    } else if (now.spins != before.spins) {
      stall_.note_idle_round(now.spins - before.spins);
    }
  }

  Launch& launch_;
  const std::uint64_t cluster_count_;
  StallDetector stall_{launch_};
  std::uint64_t rounds_ = 0;
  std::uint64_t quiet_rounds_ = 0;
};

}  // namespace

void run_grid(Launch& launch) { Scheduler(launch).run(); }

}  // namespace tilefuzz::cpu
