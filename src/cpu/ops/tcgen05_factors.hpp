// Reads the factors of a tcgen05.mma, and their scales, as floats.
#pragma once

#include "cpu/ops/tcgen05_descriptors.hpp"

namespace tilefuzz::cpu::ops {

void read_a(const TensorProduct& product, const ProductDescription& description, TensorFactor& a);
void read_b(const TensorProduct& product, const ProductDescription& description, TensorFactor& b);
// Those that this quarter uses. Returns whether any differs from what `b` held.
bool read_b_scales(const TensorProduct& product, const ProductDescription& description,
                   std::uint32_t quarter, TensorFactor& b);

}  // namespace tilefuzz::cpu::ops
