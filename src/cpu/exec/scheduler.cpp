#include "cpu/exec/scheduler.hpp"

#include <algorithm>

namespace tilefuzz::cpu {
namespace {

// A wait may count its tries and give up, so spinning alone does not prove a deadlock. This much of
// it, with nothing else happening, is taken as proof.
constexpr std::uint64_t kDeadlockSpins = 1 << 20;
constexpr std::uint64_t kDeadlockRounds = 256;
// A block that writes as it waits for another never looks stalled.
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
        start_clusters(1);
      } else if (++rounds_ % kRoundsPerExtraCluster == 0) {
        start_resident_clusters(1);
      }
      if (launch_.progress.changes == before.changes) {
        handle_quiet_round(before, any_ran);
      } else {
        end_idling();
      }
    }
  }

 private:
  template <typename Visit>
  void for_each_live_warp(const Visit& visit) {
    for (const Cluster* cluster : launch_.running) {
      for (Block* block : cluster->blocks) {
        for (const int live : EachLane(block->live_warps)) visit(block->warps[live]);
      }
    }
  }

  bool run_round() {
    bool any_ran = false;
    for_each_live_warp([&](WarpState& warp) { any_ran = warp.take_turn() || any_ran; });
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
    const std::uint64_t count = std::min(wanted, cluster_count_ - started_);
    for (std::uint64_t i = 0; i < count; ++i) {
      launch_.running.emplace_back(&launch_.clusters.take())->start(launch_, started_++);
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

  bool finish_pending_copies() {
    bool moved = false;
    for (Cluster* cluster : launch_.running) moved = cluster->finish_loads(nullptr) || moved;
    for_each_live_warp([&](WarpState& warp) {
      moved = warp.small_copies.finish(kAllLanes) || moved;
      moved = warp.bulk_stores.finish(kAllLanes) || moved;
    });
    if (moved) launch_.progress.note_change();
    return moved;
  }

  void end_idling() {
    idle_rounds_ = idle_spins_ = 0;
    if (launch_.witness.is_listening) launch_.witness = {};
  }

  // No thread has written anything in this round.
  void handle_quiet_round(const Progress& before, bool any_ran) {
    const Progress& now = launch_.progress;
    if (!any_ran) launch_.witness.report(launch_);
    const bool wants_other_blocks = now.global_spins != before.global_spins;
    if ((wants_other_blocks && start_resident_clusters(launch_.running.size())) ||
        now.work != before.work) {
      end_idling();
      return;
    }
    if (now.spins == before.spins) return;
    if (launch_.witness.is_listening) launch_.witness.report(launch_);
    idle_spins_ += now.spins - before.spins;
    if (++idle_rounds_ == kDeadlockRounds && finish_pending_copies()) end_idling();
    launch_.witness.is_listening = idle_rounds_ > kDeadlockRounds && idle_spins_ > kDeadlockSpins;
  }

  Launch& launch_;
  const std::uint64_t cluster_count_;
  std::uint64_t started_ = 0;
  std::uint64_t rounds_ = 0;
  std::uint64_t idle_rounds_ = 0;
  std::uint64_t idle_spins_ = 0;
};

}  // namespace

void run_grid(Launch& launch) { Scheduler(launch).run(); }

}  // namespace tilefuzz::cpu
