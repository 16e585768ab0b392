// The sums of a tcgen05.mma, rounded as a B200 rounds them. PTX leaves that open; the rules are
// those measured by the authors of github.com/sf-tensor/tcgen05.
//
// The terms of one sum, and D among them, are each cut to a window below the largest of their
// exponents. They are then added exactly, and the total is cut once more.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/ops/tcgen05_descriptors.hpp"

namespace tilefuzz::cpu::ops {

// A factor with its scales applied, and the exponent of each element as its format encodes it.
struct ScaledFactor {
  static constexpr std::uint32_t kMaxDepth = 64;  // packed fp4 needs none

  std::array<TensorFactor::Line, kMaxDepth> values;
  std::array<std::array<std::int16_t, SharedMatrix::kMaxRows>, kMaxDepth> exponents;
};

// Too large for a stack.
struct ProductWorkspace {
  TensorFactor a;
  TensorFactor b;
  ScaledFactor scaled_a;
  ScaledFactor scaled_b;
};

// The factors are those of the workspace, in which only B's scales are still missing.
void multiply(const TensorProduct& product, const ProductForm& form,
              const ProductDescription& description, ProductWorkspace& workspace,
              TensorMemory& memory);

}  // namespace tilefuzz::cpu::ops
