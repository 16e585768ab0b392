// Moves one box between a tensor in global memory and its tile in shared memory (PTX ISA 5.5).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/ops/reduction.hpp"
#include "shadow/tensor_box.hpp"

namespace tilefuzz::cpu {

// Both sides have been checked.
struct BoxCopy {
  shadow::TensorMap map;
  std::array<std::int32_t, shadow::kMaxTensorRank> coordinates;
  std::uint32_t tile_address;  // without a block's rank

  // `shared` is the block's whole shared memory. What is clipped becomes zero or NaN.
  void load(std::byte* shared) const;
  // Overwrites the tensor's elements, unless `reduction` has a rule.
  void store(const std::byte* shared, Reduction reduction) const;
};

// The PTX type of a map's elements.
ptx::Type element_type_of(const shadow::TensorMap& map);

}  // namespace tilefuzz::cpu
