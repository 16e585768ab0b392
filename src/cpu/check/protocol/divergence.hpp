// Reports threads that do not come together where they must (PTX ISA 9.7.13.1, 9.7.14.5): at
// different aligned barriers, outside their own mask, or gone past a barrier that others wait at.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "cpu/check/per_block.hpp"
#include "cpu/check/transfer.hpp"

namespace tilefuzz::cpu {

class DivergenceChecker final : public Checker {
 public:
  void on_launch_begin(Launch& launch) override;
  void on_block_begin(Launch& launch, Block& block) override;
  void on_transfer(const Transfer& transfer) override;
  void on_meeting(const Step& step) override;
  void on_scattered(WarpState& warp, std::span<const Path> parts) override;
  void on_barrier_release(Block& block, std::uint32_t barrier) override;
  void on_wait(const Step& step, Queue queue, std::uint32_t newest) override;

 private:
  // Mostly it is the same for the whole warp.
  struct LastWork {
    Origin of_all = kNoOrigin;
    LaneMask apart = 0;  // the lanes for which `of_lane` holds instead
    Row<Origin> of_lane;

    Origin of(int lane) const { return has_lane(apart, lane) ? of_lane[lane] : of_all; }
  };

  // Of the exited lanes among `lanes`, those that ran past the barrier, and what they did there.
  std::pair<LaneMask, Origin> skippers(const WarpState& warp, LaneMask lanes, Origin barrier);
  void judge_aligned_barrier(Block& block, std::uint32_t waiting);

  // For each lane of each warp, its last access outside the stack.
  PerBlock<std::vector<LastWork>> last_work_;
  std::map<std::pair<Origin, Origin>, bool> lies_past_;
};

}  // namespace tilefuzz::cpu
