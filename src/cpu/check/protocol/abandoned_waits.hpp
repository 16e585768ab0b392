// A wait with a bound on its tries hides a deadlock. So a thread that has given up on a phase of an
// mbarrier is a finding if that phase never completes, or if the thread then traps.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/check/checker.hpp"
#include "cpu/check/per_block.hpp"

namespace tilefuzz::cpu {

class AbandonedWaitChecker final : public Checker {
 public:
  void on_block_begin(Launch& launch, Block& block) override;
  void on_transfer(const Transfer& transfer) override;
  void on_mbarrier(const MbarrierEvent& event) override;
  void on_phase_end(Block& owner, const std::byte* mbarrier) override;
  void on_cluster_end(Launch& launch, Cluster& cluster) override;
  void on_launch_end(Launch& launch, LaunchStatus status) override;

 private:
  // A few tries are only a look ahead, as pipelines take at a stage that they may never fill.
  static constexpr std::uint32_t kFewestTries = 8;

  struct Wait {
    const std::byte* mbarrier = nullptr;
    Origin origin = kNoOrigin;
    LaneMask lanes = 0;
    std::uint32_t tries = 0;  // in a row, with no work in between
  };

  struct Waits {
    Row<Wait> current;    // by warp
    Row<Wait> abandoned;  // the first that is still unmet
  };

  void report(Launch& launch, Block& block, std::uint32_t warps);

  PerBlock<Waits> blocks_;
};

}  // namespace tilefuzz::cpu
