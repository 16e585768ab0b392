// Which shared bytes a wgmma matrix descriptor names (PTX ISA 9.7.15.5.1.2).
#pragma once

#include <cstdint>

#include "ptx/host_device.hpp"

namespace tilefuzz::ptx {

// What the instruction, not the descriptor, says about an operand. K is always 32 bytes long.
struct MatrixShape {
  std::uint32_t rows;  // M for operand A, N for operand B
  std::uint32_t element_bytes;
  bool mn_major;  // the operand is transposed
};

struct SharedRange {
  std::uint32_t begin;
  std::uint32_t end;
};

// The shared address of element (row, k), after the swizzle.
TILEFUZZ_HOST_DEVICE inline std::uint32_t element_address(std::uint64_t descriptor,
                                                          MatrixShape shape, std::uint32_t row,
                                                          std::uint32_t k);

// From the lowest to one past the highest byte of the operand, after the swizzle.
TILEFUZZ_HOST_DEVICE inline SharedRange operand_range(std::uint64_t descriptor, MatrixShape shape);

}  // namespace tilefuzz::ptx
