// The bytes that one instruction of one warp reads and writes, as host memory. Every shape of
// footprint is cut into plain spans here, so a checker knows nothing of matrices, boxes or
// swizzles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "cpu/check/checker.hpp"
#include "cpu/check/span.hpp"

namespace tilefuzz::cpu {

// Calls its argument with each run of bytes that a copy moves. What it only fills is left out.
using VisitMove =
    std::function<void(int lane, std::byte* to, const std::byte* from, std::uint32_t size_bytes)>;
using Moves = std::function<void(const VisitMove&)>;

struct Transfer : Step {
  Agent agent;
  std::span<const Span> reads;
  std::span<const Span> writes;          // also those of an update
  std::span<const Span> barriers;        // the mbarriers that the instruction uses
  const std::byte* signalled = nullptr;  // the mbarrier that is told when the bytes have moved
  const Moves* moves = nullptr;          // of a copy

  const Traits& traits() const { return op.site->traits; }
};

// Which bytes of a copy go where. It is slow, and only needed if some of them are uninitialized.
void for_each_pair(const Transfer& copy,
                   const std::function<void(const Span& from, const Span& to)>& visit);

// Collects the spans of the running instruction, and tells the checkers of them.
class TransferBuilder {
 public:
  void clear();
  void add(const WarpAccess& access);
  void drop_lanes(LaneMask lanes);
  // For a copy: bytes of global memory, or of a block of this cluster.
  void add_side(const Cluster& cluster, int lane, const std::byte* bytes, std::uint32_t size_bytes,
                bool is_written);

  // Runs an instruction whose footprints have been added. A copy tells of its own bytes.
  void run(const Step& step) const;
  Transfer transfer_of(const Step& step, Agent agent, const std::byte* signalled) const {
    return {step, agent, reads_.all(), writes_.all(), barriers_.all(), signalled};
  }

 private:
  static void add_lines(const WarpAccess& access, SpanList& list);
  static void add_runs(const WarpAccess& access, SpanList& list);
  void add_operand(const WarpAccess& access);

  SpanList reads_;
  SpanList writes_;
  SpanList barriers_;
};

}  // namespace tilefuzz::cpu
