// Happens-before (PTX ISA 8.9): carries what threads know through barriers, mbarriers and flags.
// It reports nothing itself.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "cpu/check/race/warp_clocks.hpp"
#include "cpu/events/listener.hpp"
#include "cpu/events/per_block.hpp"

namespace tilefuzz::cpu {

class Ordering {
 public:
  WarpClocks& clocks_of(const WarpState& warp) const {
    return blocks_[*warp.block].warps[warp.index];
  }
  // Of the reads or the writes of a transfer that is about to happen.
  Stamp stamp(const Transfer& transfer, bool writes) {
    if (transfer.work != AsyncWork::None) return async_stamp(transfer, writes);
    return clocks_of(transfer.warp).stamp(writes ? Role::Writes : Role::Reads);
  }
  // The same for a SimpleTransfer.
  [[gnu::always_inline]] Stamp stamp(const Step& step, bool writes) const {
    const AsyncWork work = step.traits().work;
    return clocks_of(step.warp).stamp(work == AsyncWork::None
                                          ? (writes ? Role::Writes : Role::Reads)
                                      : work == AsyncWork::SmallCopy  ? Role::SmallCopies
                                      : work == AsyncWork::TensorCore ? Role::TensorCore
                                                                      : Role::Wgmmas);
  }
  // The vector clock of all that happened before the threads of a block exited.
  VectorClock last_knowledge(const Block& block) const;

  void on_launch_begin();
  void on_block_begin(const Block& block);
  void on_warp_end(const WarpState& warp);
  // Whether a strong access to this space may release or acquire anything. If not, the ordering
  // need not hear of it.
  bool may_synchronize(const Step& step, ptx::Space space, bool writes) const;
  void on_transfer(const Transfer& transfer);
  void on_meeting(const Step& step);
  void on_barrier_arrival(const Step& step, const BarrierArrival& arrival);
  void on_barrier_release(const Block& block, std::uint32_t barrier);
  void on_cluster_arrival(const Step& step, bool is_relaxed);
  void on_cluster_release(const Cluster& cluster);
  void on_cluster_wait_end(const Step& step);
  void on_mbarrier(const MbarrierEvent& event);
  void on_phase_end(const Block& owner, const std::byte* mbarrier);
  void on_fence(const Step& step, Fence fence);
  void on_commit(const Step& step);
  void on_wait(const Step& step, std::uint32_t newest);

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
    std::uint32_t used_barriers = 0;  // bit i: barrier i
    Gathering exited;
    std::unordered_map<const std::byte*, MbarrierClocks> mbarriers;
    // Only rank 0 uses these two.
    Gathering cluster_arriving;
    Knowledge cluster_completed;
  };

  // What the strong writes to some bytes have released.
  struct Flag {
    Knowledge knowledge;  // `happened` and `unacquired` are unused
    // Of the last write.
    std::uint32_t block = 0;
    std::uint32_t cluster = 0;
    std::uint32_t bytes = 0;  // bit i: byte i of its unit
  };

  Stamp async_stamp(const Transfer& transfer, bool writes);
  MbarrierClocks& mbarrier_at(const Block& owner, const std::byte* place);
  BlockClocks& leader_of(const Cluster& cluster) const { return blocks_[*cluster.blocks[0]]; }
  Flag& flag_at(const Span& piece);
  void release_to_flags(const Transfer& transfer);
  void acquire_from_flags(const Transfer& transfer);
  void arrive(const MbarrierEvent& event, Gathering& arriving);

  PerBlock<BlockClocks> blocks_;
  std::unordered_multimap<std::uintptr_t, Flag> flags_;  // by unit
  ptx::SpaceSet flag_spaces_ = 0;
};

}  // namespace tilefuzz::cpu
