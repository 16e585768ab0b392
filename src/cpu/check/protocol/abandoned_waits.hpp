// A wait with a bound on its tries hides a deadlock. So a thread that has given up on a phase of an
// mbarrier is a finding if that phase never completes, or if the thread then traps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/events/listener.hpp"
#include "cpu/events/per_block.hpp"

namespace tilefuzz::cpu {

class AbandonedWaitChecker {
 public:
  void on_block_begin(const Block& block);
  // The lanes touch memory outside their stacks. A loop that polls between pieces of work, or
  // beside a flag, is not a wait for this phase alone.
  void on_work(const Step& step) {
    if (!has_waits_) return;
    Wait& wait = blocks_[*step.warp.block].current[step.warp.index];
    if ((wait.lanes & step.lanes) != 0) wait = {};
  }
  void on_mbarrier(const MbarrierEvent& event);
  void on_phase_end(const Block& owner, const std::byte* mbarrier);
  void on_cluster_end(const Cluster& cluster);
  // The other warps may simply not have had their turn yet.
  void on_trap(const WarpState& warp) { report(*warp.block, 1U << warp.index); }

 private:
  // A few tries are only a look ahead, as pipelines take at a stage that they may never fill.
  static constexpr std::uint32_t kFewestTries = 8;

  struct Wait {
    const std::byte* mbarrier = nullptr;
    StackId stack = kNoStack;
    LaneMask lanes = 0;
    std::uint32_t tries = 0;  // in a row, with no work in between
    std::size_t earlier_findings = 0;
  };

  struct Waits {
    Row<Wait> current;    // by warp
    Row<Wait> abandoned;  // the first that is still unmet
  };

  void report(const Block& block, std::uint32_t warps);

  PerBlock<Waits> blocks_;
  bool has_waits_ = false;  // any wait has failed so far, which most programs never come to
};

}  // namespace tilefuzz::cpu
