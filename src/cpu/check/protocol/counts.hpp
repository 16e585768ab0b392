// Reports block and cluster barriers whose arrivals cannot add up (PTX ISA 9.7.13.1, 9.7.13.3).
#pragma once

#include <array>
#include <cstdint>

#include "cpu/check/checker.hpp"
#include "cpu/check/per_block.hpp"

namespace tilefuzz::cpu {

class BarrierCountChecker final : public Checker {
 public:
  void on_block_begin(Launch& launch, Block& block) override;
  void on_barrier_arrival(const Step& step, const BarrierArrival& arrival) override;
  void on_cluster_arrival(const Step& step, bool is_relaxed) override;
  void on_cluster_wait_end(const Step& step) override;

 private:
  // The first of a round.
  struct Arrival {
    Origin origin = kNoOrigin;
    std::uint32_t threads = 0;
    bool reduces = false;
  };

  struct Rounds {
    std::array<Arrival, kBarriersPerBlock> first;
    Row<LaneMask> owing_a_wait;  // at the cluster barrier, by warp
  };

  static void judge_operands(const Step& step, const BarrierArrival& arrival);

  PerBlock<Rounds> blocks_;
};

}  // namespace tilefuzz::cpu
