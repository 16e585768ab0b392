// Moves the rows of one copy between a tensor in global memory and its tile in shared memory (PTX
// ISA 5.5).
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "cpu/ops/reduction.hpp"
#include "shadow/rules/tensor_copy.hpp"

namespace tilefuzz::cpu {

using AddSide =
    std::function<void(const std::byte* bytes, std::uint32_t size_bytes, bool is_written)>;

// Both sides have been checked.
struct BoxCopy {
  shadow::TensorMap map;
  shadow::CopyOperands operands;
  std::uint32_t tile_address;  // without a block's rank

  // `shared` is the block's whole shared memory. What is clipped becomes zero or NaN.
  void load(std::byte* shared) const;
  // Overwrites the tensor's elements, unless `reduction` has a rule.
  void store(const std::byte* shared, Reduction reduction) const;

  // Calls `add` with the runs of bytes that the copy reads and writes, each as long as it can be.
  void for_each_side(const std::byte* shared, bool is_store, const AddSide& add) const;
  // Calls `visit(tile address, bytes of the tensor, size)` for each piece that is one run on both
  // sides.
  void for_each_piece(
      bool is_store,
      const std::function<void(std::uint32_t, std::byte*, std::uint32_t)>& visit) const;
};

// The PTX type of a map's elements.
ptx::Type element_type_of(const shadow::TensorMap& map);

}  // namespace tilefuzz::cpu
