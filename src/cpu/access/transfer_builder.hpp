// Collects the spans of the running instruction, for the checkers that need more than a
// SimpleTransfer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cpu/access/speculation.hpp"
#include "cpu/events/transfer.hpp"
#include "cpu/state/region.hpp"

namespace tilefuzz::cpu {

// Lanes of one warp that are about to touch one object, and have been allowed to.
struct WarpAccess {
  const WarpState& warp;
  const Site& site;
  const AccessCheck& check;
  LaneMask lanes;
  const ResolvedAddress& target;  // of the first lane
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

// Whether the gate reports this footprint's bytes to the checkers. The handler of a copy, or of
// a tcgen05 instruction with descriptors, reports its own.
inline bool is_told_by_gate(const Site& site, const ptx::Footprint& footprint, Space space) {
  return site.traits.moves_data && footprint.moves_data &&
         footprint.shape != ptx::Shape::TensorOperand && space != Space::Param &&
         space != Space::Const && (!copies(site.traits.issued_work()) || footprint.is_mbarrier);
}

class TransferBuilder {
 public:
  explicit TransferBuilder(Claims& claims) : claims_(claims) {}

  void clear();
  // The caller must have passed the extent to Claims::admit. The next two functions do that
  // themselves.
  void add(const Site& site, const ptx::Footprint& footprint, const Extent& extent);
  void add(const WarpAccess& access);
  void add_side(const Step& copy, int lane, const std::byte* bytes, std::uint32_t size_bytes,
                bool is_written);
  void drop_lanes(LaneMask lanes);

  Transfer transfer_of(const Step& step, AsyncWork work) const {
    return {step, work, reads_.all(), writes_.all(), barriers_.all()};
  }

 private:
  SpanList& list_for(const ptx::Footprint& footprint);
  void add_run(const WarpAccess& access, std::uint64_t address, int lane, std::uint64_t size_bytes);
  void add_operand(const WarpAccess& access);

  Claims& claims_;
  SpanList reads_;
  SpanList writes_;
  SpanList barriers_;
};

}  // namespace tilefuzz::cpu
