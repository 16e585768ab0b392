// The bytes that one instruction of one warp reads and writes, as host memory. Every shape of
// footprint is cut into plain runs of bytes, so a checker knows nothing of matrices, boxes or
// swizzles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>

#include "cpu/events/span.hpp"
#include "cpu/state/block.hpp"

namespace tilefuzz::cpu {

// The lanes of a warp that run an instruction.
struct Step {
  const WarpState& warp;
  const Op& op;
  LaneMask lanes;

  const Traits& traits() const { return op.site->traits; }
};

// What the lanes of a warp touch through one address operand, all inside one object.
struct Extent {
  // From the lowest byte to one past the highest. On the stack, they are those of lane 0's copy.
  std::byte* first;
  std::size_t length_bytes;
  Mark* marks;  // of `first`; null in global memory
  // It may be null for a read that is not Scattered. A wgmma operand counts as its whole range.
  const Row<std::byte*>* pointers;
  LaneMask lanes;
  std::uint32_t size_bytes;  // of each lane
  ptx::Space space;
  LaneLayout layout;
  bool writes;
  bool is_tracked;  // as in Span
  bool is_aligned;  // each lane's address is a multiple of its size

  // Calls `visit(bytes, size)` for runs that together are all the bytes. The usual sizes are passed
  // as an AlignedSize, so that `visit` can be compiled for each.
  template <typename Visit>
  [[gnu::always_inline]] void for_each_run(const Visit& visit) const {
    const auto visit_lanes = [&](auto size) __attribute__((always_inline)) {
      const Row<std::byte*>& places = *pointers;
      for (const int lane : EachLane(lanes)) visit(places[lane], size);
    };
    if (layout != LaneLayout::Scattered) return visit(first, length_bytes);
    switch (is_aligned ? size_bytes : 0) {
      case 4:
        return visit_lanes(AlignedSize<4>{});
      case 8:
        return visit_lanes(AlignedSize<8>{});
      case 16:
        return visit_lanes(AlignedSize<16>{});
      default:
        return visit_lanes(std::size_t{size_bytes});
    }
  }

  // The same, but lanes that lie side by side make one run, as those in a row of a tile do.
  template <typename Visit>
  [[gnu::always_inline]] void for_each_joined_run(const Visit& visit) const {
    if (layout != LaneLayout::Scattered || lanes != kAllLanes) return for_each_run(visit);
    const Row<std::byte*>& places = *pointers;
    if (places[1] != places[0] + size_bytes) return for_each_run(visit);
    for (int begin = 0, end = 1; begin < kWarpSize; begin = end++) {
      while (end < kWarpSize && places[end] == places[end - 1] + size_bytes) ++end;
      visit(places[begin], std::size_t{size_bytes} * (end - begin));
    }
  }
};

// Most instructions that touch memory can be reported in this form, with no list of spans to build.
// Any shared memory is the block's own, and an extent in the constant or the parameter space is
// left out.
struct SimpleTransfer : Step {
  std::span<const Extent> extents;
};

// Calls its argument with each run of bytes that a copy moves. What it only fills is left out.
using VisitMove =
    std::function<void(int lane, std::byte* to, const std::byte* from, std::uint32_t size_bytes)>;
using Moves = std::function<void(const VisitMove&)>;

struct Transfer : Step {
  AsyncWork work;  // None where the thread itself touches the bytes
  std::span<const Span> reads;
  std::span<const Span> writes;          // also those of an update
  std::span<const Span> barriers;        // the mbarriers that the instruction uses
  const std::byte* signalled = nullptr;  // the mbarrier that is told when the bytes have moved
  const Moves* moves = nullptr;          // of a copy
  // Where a tcgen05.mma reads rows of A that feed only one quarter of tensor memory: its bit.
  std::uint8_t quarter_bit = 0;
};

// For bytes of global memory, or of a block of this cluster.
Span span_at(const Cluster& cluster, const std::byte* place, std::uint32_t size_bytes, int lane);

// Which bytes of a copy go where. It is slow, and only needed if some of them are uninitialized.
void for_each_pair(const Transfer& copy,
                   const std::function<void(const Span& from, const Span& to)>& visit);

}  // namespace tilefuzz::cpu
