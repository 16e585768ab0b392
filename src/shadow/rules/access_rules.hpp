// The rules that one access must keep, in the order they are judged. Both devices compile this
// file; all that each adds is how to find the object. Each device also has a fast path, which can
// accept an access but never refuses one.
#pragma once

#include <cstdint>

#include "ptx/isa/footprint.hpp"
#include "ptx/syntax/types.hpp"
#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::shadow {

enum class Rule : std::uint8_t {
  AllowedSpace,       // a generic address leads to a space that the instruction cannot use
  SizeMultiple,       // a run-time size, or a wmma stride, breaks its multiple
  SizeLimit,          // cp.async's source size exceeds its copy size; a wmma stride is too short
  Alignment,          //
  Liveness,           // the object was freed
  Bounds,             //
  MapEncoded,         // the bytes at the address are not a tensor map
  MapRank,            // the map's rank is not the instruction's
  MapUse,             // the map's mode, type or swizzle does not suit the instruction
  PackedStart,        // a box of a packed type starts between its steps
  PixelRange,         // the first pixel or an offset of an im2col copy is out of range
  BoxAlignment,       // BoxVerdict::MisalignedStart
  StoreCoordinate,    // BoxVerdict::NegativeStoreCoordinate
  Permission,         // the program has forbidden this use of the object
  DeclaredAlignment,  // aligned by luck: a warning, and the access goes ahead
};

// The part of a footprint that the rules need, in plain bytes that a GPU can read.
struct Demands {
  std::uint32_t size_bytes;
  std::uint16_t alignment;
  std::uint16_t advised_alignment;
  std::uint16_t size_multiple;  // of the size operand or the stride; a power of two
  ptx::SpaceSet allowed_spaces;
  std::uint8_t first_used_byte;
  std::uint8_t lines;  // 1 unless it is a wmma matrix
  bool is_read;
  bool check_bounds;
  bool has_size_operand;
};

// A device function's parameters lie on the stack. A kernel's lie in the global window, and cannot
// be written.
inline ptx::SpaceSet allowed_spaces(const ptx::Footprint& footprint) {
  using ptx::Space;
  ptx::SpaceSet spaces = footprint.allowed_spaces;
  if (footprint.space != Space::Generic) spaces = ptx::space_bit(footprint.space);
  if (footprint.space == Space::Param) spaces |= ptx::space_bit(Space::Local);
  if (footprint.space == Space::Global) spaces |= ptx::space_bit(Space::Param);
  if (footprint.direction != ptx::Direction::Read) spaces &= ~ptx::space_bit(Space::Param);
  return spaces;
}

inline bool allows_space(const ptx::Footprint& footprint, ptx::Space space) {
  return (allowed_spaces(footprint) & ptx::space_bit(space)) != 0;
}

inline Demands demands_of(const ptx::Footprint& footprint) {
  const std::uint32_t multiple =
      footprint.stride_operand ? footprint.alignment : footprint.size_multiple;
  return {.size_bytes = footprint.size_bytes,
          .alignment = static_cast<std::uint16_t>(footprint.alignment),
          .advised_alignment = static_cast<std::uint16_t>(footprint.advised_alignment),
          .size_multiple = static_cast<std::uint16_t>(multiple),
          .allowed_spaces = allowed_spaces(footprint),
          .first_used_byte = static_cast<std::uint8_t>(footprint.first_used_byte),
          .lines = static_cast<std::uint8_t>(footprint.lines != 0 ? footprint.lines : 1),
          .is_read = footprint.direction == ptx::Direction::Read,
          .check_bounds = footprint.check_bounds,
          .has_size_operand = footprint.size_operand.has_value()};
}

// `Demands::lines` runs of `size_bytes`, `stride_bytes` apart.
struct ByteRuns {
  std::uint64_t address;
  std::uint64_t size_bytes;
  std::uint64_t stride_bytes;
};

// The first rule that is broken, and the bytes that broke it. Under the two size rules, the size is
// the operand or the stride.
struct Ruling {
  bool is_broken;
  Rule rule;
  std::uint64_t address;
  std::uint64_t size_bytes;
};

TILEFUZZ_HOST_DEVICE inline std::uint64_t span_bytes(const Demands& demands,
                                                     const ByteRuns& access) {
  return (demands.lines - 1U) * access.stride_bytes + access.size_bytes;
}

// A stride that ends within a byte comes out odd, so that it breaks its multiple.
TILEFUZZ_HOST_DEVICE inline std::uint64_t stride_bytes(std::uint64_t elements,
                                                       std::uint32_t element_bits) {
  const std::uint64_t bits = elements * element_bits;
  return bits / 8 | (bits % 8 != 0 ? 1U : 0U);
}

// The rules that hold wherever the access lands. `space` is where its address leads.
TILEFUZZ_HOST_DEVICE inline Ruling judge_form(const Demands& demands, const ByteRuns& access,
                                              ptx::Space space) {
  if ((demands.allowed_spaces >> static_cast<unsigned>(space) & 1) == 0) {
    return {true, Rule::AllowedSpace, access.address, access.size_bytes};
  }
  if (const bool is_matrix = demands.lines > 1; is_matrix || demands.has_size_operand) {
    const std::uint64_t size = is_matrix ? access.stride_bytes : access.size_bytes;
    if ((size & (demands.size_multiple - 1U)) != 0) {
      return {true, Rule::SizeMultiple, access.address, size};
    }
    const bool is_too_long = demands.size_bytes != 0 && size > demands.size_bytes;
    if (is_matrix ? size < demands.size_bytes : is_too_long) {
      return {true, Rule::SizeLimit, access.address, size};
    }
  }
  const bool is_misaligned = (access.address & (demands.alignment - 1U)) != 0;
  return {is_misaligned, Rule::Alignment, access.address, access.size_bytes};
}

// An `Object` has `is_freed()` and `holds(address, size_bytes, is_read)`. A ruling that is not
// broken names the last line.
template <class Object>
TILEFUZZ_HOST_DEVICE Ruling judge_place(const Demands& demands, const ByteRuns& access,
                                        const Object& object) {
  std::uint64_t line = access.address + demands.first_used_byte;
  if (object.is_freed()) return {true, Rule::Liveness, line, access.size_bytes};
  for (std::uint32_t left = demands.lines;; line += access.stride_bytes) {
    const bool is_outside = !object.holds(line, access.size_bytes, demands.is_read);
    if (is_outside || --left == 0) return {is_outside, Rule::Bounds, line, access.size_bytes};
  }
}

// An atomic on a narrow element works on the word around it, which may reach past the object.
// Where the element itself is at fault, the word is judged like any other.
template <class Object>
TILEFUZZ_HOST_DEVICE bool excuses_its_word(const Demands& demands, std::uint64_t element,
                                           const Object& object) {
  return !object.is_freed() && object.holds(element, 1, demands.is_read);
}

// `declared_alignment` is the object's, or 0 where any may be relied on.
TILEFUZZ_HOST_DEVICE inline bool is_underaligned(std::uint32_t alignment,
                                                 std::uint32_t advised_alignment,
                                                 std::uint64_t address,
                                                 std::uint32_t declared_alignment) {
  const bool is_lucky = declared_alignment != 0 && declared_alignment < alignment;
  return is_lucky || (address & (advised_alignment - 1)) != 0;
}

// For the global side of a tensor copy, once `judge_box` has compared it with its object.
TILEFUZZ_HOST_DEVICE inline Ruling rule_on_box(const Demands& demands, const BoxVerdict& verdict,
                                               bool is_freed) {
  Ruling ruling{true, Rule::Bounds, verdict.address, verdict.size_bytes};
  if (verdict.problem == BoxVerdict::MisalignedStart) {
    ruling.rule = Rule::BoxAlignment;
  } else if (verdict.problem == BoxVerdict::NegativeStoreCoordinate) {
    ruling.rule = Rule::StoreCoordinate;
  } else if (!demands.check_bounds || verdict.size_bytes == 0) {
    ruling.is_broken = false;
  } else if (is_freed) {
    ruling.rule = Rule::Liveness;
  } else {
    ruling.is_broken = verdict.problem == BoxVerdict::OutOfBounds;
  }
  return ruling;
}

}  // namespace tilefuzz::shadow
