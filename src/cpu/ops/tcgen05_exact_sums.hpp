// Tests mostly multiply small whole numbers. If all terms and D are multiples of one unit, and no
// sum can outgrow a float, nothing is ever cut. Plain sums then give the same bits in less time.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/events/tensor_product.hpp"

namespace tilefuzz::cpu::ops {

// Sums are made for a tile at a time: a band of lanes in each of a few columns. Every N is a
// multiple of those. One column alone would be a long chain of steps that wait for each other.
constexpr std::uint32_t kBandLanes = kHalfQuarterLanes;
constexpr std::uint32_t kTileColumns = 8;
constexpr std::size_t kVectorLanes = 8;
using AlignedFloats = float __attribute__((vector_size(kVectorLanes * sizeof(float))));

// For a product with no scales, into f32. The two floats are the least normal numbers of A's and
// of B's format. Empty if the factors have no such unit.
std::optional<float> exact_unit_of(const TensorProduct& product, float least_of_a,
                                   float least_of_b);

// Adds to a band of D, up to the first tile with a cell that is too large or no multiple of the
// unit. Returns how many columns that were.
[[gnu::target("avx2,fma")]] std::uint32_t add_exact_columns(const TensorProduct& product,
                                                            float unit, std::uint32_t first_lane,
                                                            std::uint32_t first_n,
                                                            TensorMemory& memory);

}  // namespace tilefuzz::cpu::ops
