// What each instruction touches, stated once for both devices. The instrumenter prints these
// records as guards and the executor evaluates them; neither has memory rules of its own.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ptx/isa/matrix_descriptor.hpp"
#include "ptx/isa/opcodes.hpp"
#include "ptx/syntax/module.hpp"

namespace tilefuzz::ptx {

// How the touched bytes follow from the address operand.
enum class Shape : std::uint8_t {
  Bytes,          // `size_bytes`, or the value of `size_operand`, from the address
  Lines,          // wmma: `lines` runs of `size_bytes`, a stride apart
  TensorMap,      // the 128-byte map, whose rank must be `tensor_rank` where that is not 0
  TensorGlobal,   // the clipped box; `operand` is the [map, {coordinates}] operand
  TensorShared,   // the whole box, from the address; the map is in `map_operand`
  Descriptor,     // wgmma: `operand` is a matrix descriptor, and `matrix` says what it describes
  TensorOperand,  // tcgen05: also a matrix descriptor, but its shape is known only as it runs
};

// How a tensor copy walks its tensor (PTX ISA 5.5.2).
enum class TensorMode : std::uint8_t {
  Tile,
  FourRows,  // gather4 and scatter4
  Im2col,
  Im2colWide,
  Im2colWide128,
};

constexpr bool is_wide(TensorMode mode) {
  return mode == TensorMode::Im2colWide || mode == TensorMode::Im2colWide128;
}

constexpr std::uint32_t kCancelReplyBytes = 16;

struct Footprint {
  Shape shape = Shape::Bytes;
  Direction direction = Direction::Read;
  int operand = 0;  // index of the address among the instruction's operands

  Space space = Space::Generic;
  SpaceSet allowed_spaces = 0;  // where a generic address may lead
  bool cluster = false;         // the address may name another block's shared memory
  bool is_mbarrier = false;     // the operand is the barrier, not the data
  bool is_of_pair = false;      // the barrier may lie in the peer of the block that gets the data

  LaneMask lanes = kAllLanes;  // lanes whose address counts, among those that execute
  bool collective = false;     // the warp runs it as one: it can be refused only for all lanes
  bool check_bounds = true;    // false for prefetches, which only have to be aligned
  bool moves_data = true;      // false where the address must be valid although nothing is read

  std::uint32_t alignment = 1;
  std::uint32_t advised_alignment = 1;  // less than this works, but earns a warning
  std::uint32_t size_bytes = 0;
  // Under used_bytes_mask, only the `size_bytes` from address + `first_used_byte` count.
  std::uint32_t first_used_byte = 0;
  // The size is this operand's value. It must be a multiple of `size_multiple`, and at most
  // `size_bytes` where that is not 0. A size of 0 touches nothing and needs no alignment.
  std::optional<int> size_operand;
  std::uint32_t size_multiple = 1;
  std::optional<int> ignore_operand;  // a predicate; where it is true, nothing is touched

  // Shape::Lines. Without a stride operand the lines are packed. With one, the stride in bytes must
  // be a multiple of `alignment` and at least `size_bytes`.
  std::uint32_t lines = 0;
  std::uint32_t element_bits = 0;
  std::optional<int> stride_operand;  // in elements

  // The tensor shapes.
  int tensor_rank = 0;
  int map_operand = 0;
  TensorMode tensor_mode = TensorMode::Tile;
  std::optional<int> offsets_operand;  // the vector of an im2col load

  // Shape::Descriptor.
  MatrixShape matrix{};
};

// Of a tensor copy. A gather or a scatter names a column and four rows.
inline int coordinate_count(const Footprint& footprint) {
  return footprint.tensor_mode == TensorMode::FourRows ? 5 : footprint.tensor_rank;
}

struct Footprints {
  // In the order they are judged: the first broken rule is the instruction's finding.
  std::vector<Footprint> accesses;
  // Not empty where the instruction touches memory by a rule that the table lacks.
  std::string unchecked_reason;
  std::string unchecked_remedy;
};

// Accesses that name a .param variable directly, and lie within it, have no footprint.
Footprints footprints_of(const Instruction& instruction, const Function& function,
                         const Module& module);

}  // namespace tilefuzz::ptx
