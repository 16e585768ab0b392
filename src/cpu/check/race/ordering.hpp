// Happens-before (PTX ISA 8.9): carries what threads know through barriers, mbarriers and flags.
// It reports nothing itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/check/per_block.hpp"
#include "cpu/check/race/warp_clocks.hpp"
#include "cpu/check/transfer.hpp"

namespace tilefuzz::cpu {

class Ordering final : public Checker {
 public:
  WarpClocks& clocks_of(const WarpState& warp) const {
    return blocks_[*warp.block].warps[warp.index];
  }
  // Of the reads or the writes of a transfer that is about to happen.
  Stamp stamp(const Transfer& transfer, bool writes) {
    if (transfer.agent != Agent::Thread) return async_stamp(transfer, writes);
    return clocks_of(transfer.warp).stamp(writes ? Role::Writes : Role::Reads);
  }
  // All that the threads of a block knew when they exited.
  VectorClock last_knowledge(const Block& block) const;

  void on_launch_begin(Launch& launch) override;
  void on_block_begin(Launch& launch, Block& block) override;
  void on_warp_end(WarpState& warp) override;
  void on_transfer(const Transfer& transfer) override;
  void on_meeting(const Step& step) override;
  void on_barrier_arrival(const Step& step, const BarrierArrival& arrival) override;
  void on_barrier_release(Block& block, std::uint32_t barrier) override;
  void on_cluster_arrival(const Step& step, bool is_relaxed) override;
  void on_cluster_release(Cluster& cluster) override;
  void on_cluster_wait_end(const Step& step) override;
  void on_mbarrier(const MbarrierEvent& event) override;
  void on_phase_end(Block& owner, const std::byte* mbarrier) override;
  void on_fence(const Step& step, Fence fence) override;
  void on_commit(const Step& step, Queue queue) override;
  void on_wait(const Step& step, Queue queue, std::uint32_t newest) override;

 private:
  struct MbarrierClocks {
    Gathering arriving;
    Knowledge completed;
    bool is_unseen = false;  // no wait has passed since `completed` was set
    // The copies that signal it land in the order they were issued.
    std::uint16_t slot = 0;
    std::uint32_t issued = 0;
    std::uint32_t landed = 0;
  };

  struct BlockClocks {
    std::vector<WarpClocks> warps;
    std::uint16_t slots = 0;
    std::array<Gathering, kBarriersPerBlock> barriers;
    Gathering exited;
    std::unordered_map<const std::byte*, MbarrierClocks> mbarriers;
    std::uint32_t initializers = 0;  // bit i: warp i has initialized an mbarrier
    // Only rank 0 uses these two.
    Gathering cluster_arriving;
    Knowledge cluster_completed;
  };

  // What the strong writes to some bytes have released.
  struct Flag {
    Knowledge knowledge;  // `happened` is unused
    std::uint32_t cluster = 0;
    std::uint32_t bytes = 0;  // bit i: byte i of its unit
  };

  Stamp async_stamp(const Transfer& transfer, bool writes);
  MbarrierClocks& mbarrier_at(const Block& owner, const std::byte* place);
  BlockClocks& leader_of(const Cluster& cluster) const { return blocks_[*cluster.blocks[0]]; }
  Flag& flag_at(const Span& piece);
  void release_to_flags(const Transfer& transfer);
  void acquire_from_flags(const Transfer& transfer);

  PerBlock<BlockClocks> blocks_;
  std::unordered_multimap<std::uintptr_t, Flag> flags_;  // by unit
  ptx::SpaceSet flag_spaces_ = 0;
};

}  // namespace tilefuzz::cpu
