// Finds the object that an address is judged against: its origin or, with none, the nearest one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/exec/marks.hpp"
#include "cpu/exec/routine.hpp"

namespace tilefuzz::cpu {

class WarpState;

// An object as one warp sees it now.
struct Region {
  const shadow::Object* object = nullptr;  // null where the space holds none
  std::uint64_t base = 0;                  // within the space
  std::byte* bytes = nullptr;
  std::uint32_t lane_stride_bytes = 0;  // on the stack, each lane has a copy of its own
  Mark* marks = nullptr;                // of `bytes`, in shared memory and on the stack

  std::byte* pointer(std::uint64_t address, int lane) const {
    return bytes + (address - base) + static_cast<std::size_t>(lane) * lane_stride_bytes;
  }

  bool holds(std::uint64_t address, std::uint64_t size_bytes, bool is_read) const {
    return object != nullptr &&
           shadow::contains(object->bounds, address - base + object->bounds.base, size_bytes,
                            is_read);
  }
};

// Where one lane's address leads.
struct Target {
  ptx::Space space = ptx::Space::Global;  // never Generic
  std::uint64_t address = 0;              // within `space`
  Region region;
  bool has_origin = false;
  const Root* bound = nullptr;  // a `bounded` range that narrows the region
};

// `address` is the operand's value, in the space of the footprint.
Target locate(const WarpState& warp, AccessCheck& check, int lane, std::uint64_t address);

// With `cluster`, a shared address may lead to another block.
Region nearest_region(const WarpState& warp, ptx::Space space, std::uint64_t address, bool cluster);

// The region's object, with the name and the base that a report gives it.
shadow::Object as_reported(const Region& region);

// The range that `bounded` gave this lane, as addresses near `target.address`.
shadow::Bounds bounded_range(const WarpState& warp, const Target& target, int lane);

}  // namespace tilefuzz::cpu
