// Whatever judges a launch beyond its bounds listens to the executor through this. A checker owns
// its state and reports to the launch's FaultLog. It hears of each thing just before it happens.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/check/region.hpp"
#include "cpu/exec/machine.hpp"

namespace tilefuzz::cpu {

struct Activation;
struct BarrierArrival;
struct Block;
struct Cluster;
struct Launch;
struct MbarrierEvent;
struct Path;
struct Transfer;

// Lanes of one warp that are about to touch one object, and have been allowed to.
struct WarpAccess {
  const WarpState& warp;
  const Site& site;
  AccessCheck& check;
  LaneMask lanes;
  const Target& target;  // of the first lane
  // Any lane's address is the first lane's plus the difference of their entries here.
  const Row<std::uint64_t>& operands;
  std::uint64_t size_bytes;

  std::uint64_t address(int lane) const {
    return target.address + (operands[lane] - operands[first_lane(lanes)]);
  }

  // Of a wmma matrix, whose `size_bytes` run from its first line to the end of its last.
  std::uint64_t line_stride_bytes() const {
    return (size_bytes - check.footprint.size_bytes) / std::max(check.footprint.lines - 1, 1U);
  }
};

// The lanes of a warp that run an instruction.
struct Step {
  WarpState& warp;
  const Op& op;
  LaneMask lanes;
};

enum class Fence : std::uint8_t { InCluster, InDevice, Acquire, SharedProxy, GlobalProxy, Wgmma };

// The asynchronous work that a commit or a wait is about. A bulk copy first reads its source.
enum class Queue : std::uint8_t { SmallCopies, BulkSources, BulkTargets, Wgmmas };

// Arguments on their way to parameters, or results on their way back.
struct Passage {
  Activation& to;
  std::span<const CallValue> places;
  const Activation& from;
  std::span<const CallValue> values;
  LaneMask lanes;
};

class Checker {
 public:
  virtual ~Checker() = default;

  virtual void on_launch_begin(Launch& /*launch*/) {}
  virtual void on_launch_end(Launch& /*launch*/, LaunchStatus /*status*/) {}
  virtual void on_block_begin(Launch& /*launch*/, Block& /*block*/) {}
  virtual void on_activation(WarpState& /*warp*/, Activation& /*activation*/) {}
  virtual void on_warp_end(WarpState& /*warp*/) {}
  virtual void on_cluster_end(Launch& /*launch*/, Cluster& /*cluster*/) {}

  // Once for each footprint and object.
  virtual void on_access(const WarpAccess& /*access*/) {}
  // Once for the instruction, with every byte that it touches. Plain loads and stores are most of
  // them, and are told only to the Launch::plain_listeners.
  virtual void on_transfer(const Transfer& /*transfer*/) {}
  // After one that writes.
  virtual void on_written(const Transfer& /*transfer*/) {}

  // Bytes that printf or a failed assertion reads, for one lane.
  virtual void on_print(const Transfer& /*transfer*/) {}
  // A kernel has allocated these bytes, which an earlier block of the heap may have had.
  virtual void on_allocation(const std::byte* /*bytes*/, std::size_t /*size_bytes*/) {}

  // Only for a checker among the Activation::watchers. The lanes include those with a false guard.
  virtual void on_op(const Step& /*step*/) {}
  // Only if one of the two calls has watchers.
  virtual void on_passage(const Passage& /*passage*/) {}

  // All the lanes that a collective or a barrier waits for have come.
  virtual void on_meeting(const Step& /*step*/) {}
  // Before that, if they came by different instructions.
  virtual void on_scattered(WarpState& /*warp*/, std::span<const Path> /*parts*/) {}
  virtual void on_barrier_arrival(const Step& /*step*/, const BarrierArrival& /*arrival*/) {}
  virtual void on_barrier_release(Block& /*block*/, std::uint32_t /*barrier*/) {}
  virtual void on_cluster_arrival(const Step& /*step*/, bool /*is_relaxed*/) {}
  virtual void on_cluster_release(Cluster& /*cluster*/) {}
  virtual void on_cluster_wait_end(const Step& /*step*/) {}
  virtual void on_mbarrier(const MbarrierEvent& /*event*/) {}
  virtual void on_phase_end(Block& /*owner*/, const std::byte* /*mbarrier*/) {}
  virtual void on_fence(const Step& /*step*/, Fence /*fence*/) {}
  virtual void on_commit(const Step& /*step*/, Queue /*queue*/) {}
  // The lanes have waited for all but the `newest` of their groups.
  virtual void on_wait(const Step& /*step*/, Queue /*queue*/, std::uint32_t /*newest*/) {}
};

}  // namespace tilefuzz::cpu
