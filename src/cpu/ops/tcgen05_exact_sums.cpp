#include "cpu/ops/tcgen05_exact_sums.hpp"

#include <immintrin.h>

#include <algorithm>
#include <bit>

#include "cpu/ops/float_formats.hpp"
#include "cpu/ops/lanewise.hpp"

// NOLINTBEGIN(portability-simd-intrinsics): other processors take the general way
namespace tilefuzz::cpu::ops {
namespace {

constexpr std::size_t kBandVectors = kBandLanes / kVectorLanes;

// In units. Together they stay below 2^24.
constexpr float kLargestSumOfTerms = 0x1p23F;
constexpr float kLargestCell = 0x1p22F;

struct Magnitudes {
  float largest;
  float finest_bit;  // the least place value of any bit that is set; 0 if none is
};

// The bits of positive floats are in the order of their values.
[[gnu::target("avx2")]] Magnitudes magnitudes_of(const TensorFactor& factor, std::uint32_t depth,
                                                 std::size_t count) {
  constexpr std::uint32_t kFraction = (1U << kF32.fraction_bits) - 1;
  std::uint32_t largest = 0;
  std::uint32_t below_finest = ~0U;
  for (const TensorFactor::Line& line : std::span(factor.values).first(depth)) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t bits = std::bit_cast<std::uint32_t>(line[i]) & ~kF32.sign_bit();
      const std::uint32_t rest = (bits & kFraction) == 0 ? 0 : bits & (bits - 1);
      const float last_bit = std::bit_cast<float>(bits) - std::bit_cast<float>(rest);
      largest = std::max(largest, bits);
      below_finest = std::min(below_finest, std::bit_cast<std::uint32_t>(last_bit) - 1);
    }
  }
  return {std::bit_cast<float>(largest), std::bit_cast<float>(below_finest + 1)};
}

[[gnu::target("avx2"), gnu::always_inline]] inline bool are_exact(const float* tile, float unit) {
  // A sum with this has no bits below the unit.
  const float rounder = 0x1.8p23F * unit;
  const AlignedFloats limit = _mm256_set1_ps(kLargestCell * unit);
  int lanes = 0xff;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kTileColumns * kBandVectors; ++i) {
    const AlignedFloats cells =
        _mm256_loadu_ps(tile + i / kBandVectors * kTensorLanes + i % kBandVectors * kVectorLanes);
    const AlignedFloats size = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), cells);
    lanes &= _mm256_movemask_ps(
        _mm256_cmp_ps(_mm256_min_ps(size + rounder - rounder, limit), size, _CMP_EQ_OQ));
  }
  return lanes == 0xff;
}

// Half a tile's sums fit in registers.
constexpr std::size_t kPassColumns = kTileColumns / 2;

[[gnu::target("avx2,fma"), gnu::always_inline]] inline void add_pass(const TensorProduct& product,
                                                                     std::size_t first_lane,
                                                                     std::size_t n, float* cells) {
  const auto place = [&](std::size_t i) {
    return cells + i / kBandVectors * kTensorLanes + i % kBandVectors * kVectorLanes;
  };
  // Starting from +0, no sum comes out as -0.
  std::array<AlignedFloats, kPassColumns * kBandVectors> sums{};
  for (std::size_t k = 0; k < product.depth; ++k) {
    const float* left = &product.a.values[k][first_lane];
    const float* right = &product.b.values[k][n];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = _mm256_fmadd_ps(_mm256_loadu_ps(left + i % kBandVectors * kVectorLanes),
                                _mm256_set1_ps(right[i / kBandVectors]), sums[i]);
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sums.size(); ++i)
    _mm256_storeu_ps(place(i), product.accumulates ? sums[i] + _mm256_loadu_ps(place(i)) : sums[i]);
}

}  // namespace

std::optional<float> exact_unit_of(const TensorProduct& product, float least_of_a,
                                   float least_of_b) {
  if (!has_vector_unit()) return std::nullopt;
  float unit = 0;
  // One value of K is mostly enough to rule out other numbers.
  for (const std::uint32_t depth : {1U, product.depth}) {
    const Magnitudes a = magnitudes_of(product.a, depth, kTensorLanes);
    const Magnitudes b = magnitudes_of(product.b, depth, product.layout.n);
    unit = a.finest_bit * b.finest_bit;
    // A subnormal element places the window as the least normal one would.
    const float bound = static_cast<float>(product.depth) * std::max(a.largest, least_of_a) *
                        std::max(b.largest, least_of_b);
    const bool fits = bound <= kLargestSumOfTerms * unit;
    if (unit != 0 && !fits) return std::nullopt;
  }
  return unit >= 0x1p-100F && unit <= 0x1p80F ? std::optional(unit) : std::nullopt;
}

[[gnu::target("avx2,fma")]] std::uint32_t add_exact_columns(const TensorProduct& product,
                                                            float unit, std::uint32_t first_lane,
                                                            std::uint32_t first_n,
                                                            TensorMemory& memory) {
  const auto cells_at = [&](std::uint32_t column) {
    return reinterpret_cast<float*>(memory.column(product.d.first_column + column) + first_lane);
  };
  std::uint32_t column = 0;
  while (column < product.d.columns &&
         (!product.accumulates || are_exact(cells_at(column), unit))) {
    for (const std::uint32_t end = column + kTileColumns; column < end; column += kPassColumns)
      add_pass(product, first_lane, first_n + column, cells_at(column));
  }
  return column;
}

}  // namespace tilefuzz::cpu::ops
// NOLINTEND(portability-simd-intrinsics)
