#include "cpu/ops/tcgen05_arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "cpu/ops/float_formats.hpp"
#include "cpu/ops/tcgen05_exact_sums.hpp"
#include "cpu/ops/tcgen05_factors.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kWindowBits = 25;
constexpr int kPackedWindowBits = 35;

constexpr std::uint32_t kTileCells = kTileColumns * kBandLanes;
template <typename T>
using Band = std::array<T, kBandLanes>;
template <typename T>
using Tile = std::array<T, kTileCells>;

// Floats hold the terms exactly while their largest exponent lies between these. The other two
// stand for the exponent of zero, and for that of an element which needs the slow way.
constexpr int kLeastQuickExponent = -100;
constexpr int kGreatestQuickExponent = 120;
constexpr int kZeroExponent = -4000;
constexpr int kSlowExponent = 8000;

constexpr int least_exponent_of(FloatFormat format) { return 1 - format.bias(); }

int least_exponent_of(TensorElement element) {
  constexpr std::array kFormats{kF16, kBf16, kTf32, kE4m3, kE5m2, kE2m3, kE3m2, kE2m1};
  return least_exponent_of(kFormats.at(static_cast<std::size_t>(element)));
}

// Of a float that is a number of a format with this least exponent. Infinity and NaN give 128.
[[gnu::always_inline]] inline int encoded_exponent(float value, int least) {
  const auto field =
      static_cast<int>(std::bit_cast<std::uint32_t>(value) >> kF32.fraction_bits & 0xff);
  return std::max(field - kF32.bias(), least);
}

[[gnu::always_inline]] inline int exponent_of_scale(float scale) {
  return encoded_exponent(scale, -kF32.bias());
}

TILEFUZZ_VECTOR_CLONES void apply_scales(const TensorProduct& product, const TensorFactor& factor,
                                         std::uint32_t first, std::uint32_t count,
                                         ScaledFactor& scaled) {
  const int least = least_exponent_of(factor.element);
  for (std::uint32_t k = 0; k < product.depth; ++k) {
    const auto apply = [&](const auto& scale_at) __attribute__((always_inline)) {
      TILEFUZZ_INDEPENDENT_LANES
      for (std::size_t i = first; i < first + count; ++i) {
        const float value = factor.values[k][i];
        const float scale = scale_at(i);
        const float term = value * scale;
        const int exponent = encoded_exponent(value, least) + exponent_of_scale(scale);
        const bool is_zero = (value == 0) & (term == 0);
        const bool is_quick = (std::fabs(term) <= std::numeric_limits<float>::max()) &
                              (exponent >= -kGreatestQuickExponent);
        scaled.values[k][i] = is_quick ? term : 0;
        scaled.exponents[k][i] = static_cast<std::int16_t>(is_zero    ? kZeroExponent
                                                           : is_quick ? exponent
                                                                      : kSlowExponent);
      }
    };
    // With containers of a byte, one scale covers all of K.
    if (product.scale_count == 0) {
      apply([](std::size_t /*i*/) { return 1.0F; });
    } else {
      apply([&](std::size_t i) { return factor.scales[0][i]; });
    }
  }
}

// The first lane and the first column of a tile.
struct TileSum {
  const TensorProduct& product;
  const ProductWorkspace& factors;
  std::uint32_t first_lane;
  std::uint32_t n;
  bool is_half;  // D holds f16

  int least_exponent_of_d() const { return least_exponent_of(is_half ? kF16 : kF32); }
};

// Handles every value. The result is rounded to odd if it is to become an f16.
[[gnu::noinline]] float slow_sum(const TileSum& sum, std::uint32_t lane, std::uint32_t n, float c) {
  const TensorFactor& a = sum.factors.a;
  const TensorFactor& b = sum.factors.b;
  const bool is_scaled = sum.product.scale_count != 0;
  const float a_scale = is_scaled ? a.scales[0][lane] : 1;
  const float b_scale = is_scaled ? b.scales[0][n] : 1;
  const int least_of_a = least_exponent_of(a.element);
  const int least_of_b = least_exponent_of(b.element);
  std::array<double, ScaledFactor::kMaxDepth> terms{};
  double plain_total = c;
  int top = c == 0 ? kZeroExponent : encoded_exponent(c, sum.least_exponent_of_d());
  for (std::uint32_t k = 0; k < sum.product.depth; ++k) {
    if (sum.product.metadata && !a.present[lane][k]) continue;
    const float left = a.values[k][lane];
    const float right = b.values[k][n];
    terms[k] = double{left} * a_scale * right * b_scale;
    plain_total += terms[k];
    if (terms[k] == 0) continue;
    top = std::max(top, encoded_exponent(left, least_of_a) + exponent_of_scale(a_scale) +
                            encoded_exponent(right, least_of_b) + exponent_of_scale(b_scale));
  }
  if (std::isnan(plain_total)) return std::bit_cast<float>(kF32.nan());
  if (std::isinf(plain_total)) return static_cast<float>(plain_total);
  if (top == kZeroExponent) return 0;
  const double unit = std::ldexp(1.0, kWindowBits - top);
  auto units = static_cast<std::int64_t>(c * unit);
  for (const double term : std::span(terms).first(sum.product.depth))
    units += static_cast<std::int64_t>(term * unit);
  const double total = static_cast<double>(units) / unit;
  if (std::fabs(total) >= 0x1p128) return std::copysign(HUGE_VALF, units < 0 ? -1.0F : 1.0F);
  const std::uint32_t bits = narrow(total, kF32, Rounding::TowardZero);
  return std::bit_cast<float>(bits | (sum.is_half && std::bit_cast<float>(bits) != total ? 1 : 0));
}

using Floats = float __attribute__((vector_size(kVectorLanes * sizeof(float)), aligned(4)));
using Integers = std::int32_t __attribute__((vector_size(sizeof(Floats)), aligned(4)));
using Exponents = std::int16_t __attribute__((vector_size(kBandLanes * 2), aligned(2)));

// Eight terms always fit in 32 bits, and every depth is a multiple of that.
constexpr std::size_t kTerms = 8;
// A total can have more bits than a float or an integer, so it is kept in two parts.
constexpr int kLowBits = 12;
constexpr int kLowMask = (1 << kLowBits) - 1;

struct WindowSums {
  Tile<float> units;  // what a term is multiplied by before it is cut to an integer
  Tile<std::int32_t> highs;
  Tile<std::int32_t> lows;
};

[[gnu::always_inline]] inline void find_largest_exponents(const TileSum& sum,
                                                          Tile<std::int16_t>& tops) {
  const ScaledFactor& a = sum.factors.scaled_a;
  const ScaledFactor& b = sum.factors.scaled_b;
  tops.fill(kZeroExponent);
  for (std::size_t first_k = 0; first_k < sum.product.depth; first_k += kTerms) {
    const auto* left = &a.exponents[first_k];
    const auto* right = &b.exponents[first_k];
#pragma GCC unroll 1
    for (std::size_t at = 0, n = sum.n; at < kTileCells; at += kBandLanes, ++n) {
      Exponents largest = *reinterpret_cast<const Exponents*>(&tops[at]);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kTerms; ++k) {
        const Exponents next =
            *reinterpret_cast<const Exponents*>(&left[k][sum.first_lane]) + right[k][n];
        largest = largest > next ? largest : next;
      }
      *reinterpret_cast<Exponents*>(&tops[at]) = largest;
    }
  }
}

[[gnu::always_inline]] inline void add_products(const TileSum& sum, WindowSums& window) {
  const ScaledFactor& a = sum.factors.scaled_a;
  const ScaledFactor& b = sum.factors.scaled_b;
  for (std::size_t first_k = 0; first_k < sum.product.depth; first_k += kTerms) {
    const TensorFactor::Line* right = &b.values[first_k];
    for (std::size_t lane = 0; lane < kBandLanes; lane += kVectorLanes) {
      std::array<AlignedFloats, kTerms> left;
#pragma GCC unroll 8
      for (std::size_t k = 0; k < kTerms; ++k)
        left[k] = *reinterpret_cast<const Floats*>(&a.values[first_k + k][sum.first_lane + lane]);
#pragma GCC unroll 1
      for (std::size_t at = lane, n = sum.n; at < kTileCells; at += kBandLanes, ++n) {
        const Floats unit = *reinterpret_cast<const Floats*>(&window.units[at]);
        Integers part{};
#pragma GCC unroll 8
        for (std::size_t k = 0; k < kTerms; ++k)
          part += __builtin_convertvector(left[k] * right[k][n] * unit, Integers);
        *reinterpret_cast<Integers*>(&window.highs[at]) += part >> kLowBits;
        *reinterpret_cast<Integers*>(&window.lows[at]) += part & kLowMask;
      }
    }
  }
}

[[gnu::always_inline]] inline void add_in_window(const TileSum& sum, const Tile<float>& c,
                                                 Tile<float>& d) {
  Tile<std::int16_t> product_tops;
  find_largest_exponents(sum, product_tops);
  // Each choice here is a mask, a minimum or a maximum, so that the loop vectorizes.
  const int least_of_d = sum.least_exponent_of_d();
  WindowSums window;
  Tile<std::int32_t> is_slow;
  std::int32_t any_is_slow = 0;
  for (std::size_t at = 0; at < kTileCells; ++at) {
    const int of_c = encoded_exponent(c[at], least_of_d) + (-int{c[at] == 0} & kZeroExponent);
    const int top = std::max<int>(product_tops[at], of_c);
    const int quick = std::min(std::max(top, kLeastQuickExponent), kGreatestQuickExponent);
    is_slow[at] = -int{top != quick} & -int{top > kZeroExponent / 2};
    any_is_slow |= is_slow[at];
    const auto unit =
        std::bit_cast<float>((kF32.bias() + kWindowBits - quick) << kF32.fraction_bits);
    const auto term = static_cast<std::int32_t>(
        std::bit_cast<float>(std::bit_cast<std::int32_t>(c[at]) & ~is_slow[at]) * unit);
    window.units[at] = unit;
    window.highs[at] = term >> kLowBits;
    window.lows[at] = term & kLowMask;
  }
  add_products(sum, window);

  const std::int32_t odd_bit = sum.is_half ? 1 : 0;
  for (std::size_t at = 0; at < kTileCells; ++at) {
    const float high = static_cast<float>(window.highs[at]) * (1 << kLowBits);
    const auto low = static_cast<float>(window.lows[at]);
    const float nearest = high + low;
    const float error = high - nearest + low;
    const std::int32_t cut = std::bit_cast<std::int32_t>(nearest) - (error * nearest < 0 ? 1 : 0);
    const auto reciprocal_unit = std::bit_cast<float>(
        2 * std::bit_cast<std::int32_t>(1.0F) - std::bit_cast<std::int32_t>(window.units[at]));
    d[at] = std::bit_cast<float>(cut | (error != 0 ? odd_bit : 0)) * reciprocal_unit;
  }
  for (std::uint32_t at = 0; any_is_slow != 0 && at < kTileCells; ++at) {
    if (is_slow[at] != 0)
      d[at] = slow_sum(sum, sum.first_lane + at % kBandLanes, sum.n + at / kBandLanes, c[at]);
  }
}

// Sums of small integers or of fp4 are exact in a float.
[[gnu::always_inline]] inline Band<float> exact_sums(const TileSum& sum, std::size_t n,
                                                     std::size_t first_k, std::size_t count) {
  const auto& left = sum.factors.a.values;
  const auto& right = sum.factors.b.values;
  std::array<AlignedFloats, 4> parts{};
  for (std::size_t k = first_k; k < first_k + count; k += 2) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const float* lanes = &left[k + i / 2][sum.first_lane + i % 2 * kVectorLanes];
      parts[i] += *reinterpret_cast<const Floats*>(lanes) * right[k + i / 2][n];
    }
  }
  Band<float> sums;
  *reinterpret_cast<Floats*>(sums.data()) = parts[0] + parts[2];
  *reinterpret_cast<Floats*>(&sums[kVectorLanes]) = parts[1] + parts[3];
  return sums;
}

[[gnu::always_inline]] inline double power_of_two_below(double value) {
  constexpr std::uint64_t kExponentField = std::uint64_t{0x7ff} << 52;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & kExponentField);
}

// The products under one pair of scales make one term, and the scales alone place the window.
[[gnu::always_inline]] inline void add_packed_fp4(const TileSum& sum, std::size_t n, const float* c,
                                                  float* d) {
  const std::size_t count = sum.product.scale_count;
  const std::size_t block_depth = sum.product.depth / count;
  std::array<Band<double>, TensorFactor::kMaxScales> terms;
  Band<double> tops;
  for (std::size_t lane = 0; lane < kBandLanes; ++lane)
    tops[lane] = std::max(power_of_two_below(c[lane]), 0x1p-300);
  for (std::size_t block = 0; block < count; ++block) {
    const Band<float> products = exact_sums(sum, n, block * block_depth, block_depth);
    const double right = sum.factors.b.scales[block][n];
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
      const double left = sum.factors.a.scales[block][sum.first_lane + lane];
      terms[block][lane] = products[lane] * left * right;
      const double top = power_of_two_below(left) * power_of_two_below(right);
      tops[lane] = std::max(tops[lane], terms[block][lane] == 0 ? 0 : top);
    }
  }
  Band<double> units;
  Band<double> totals;
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
    units[lane] = (std::int64_t{1} << kPackedWindowBits) / std::min(tops[lane], 0x1p300);
    totals[lane] = std::trunc(c[lane] * units[lane]) + 0.0;
  }
  for (std::size_t block = 0; block < count; ++block) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kBandLanes; ++lane)
      totals[lane] += std::trunc(terms[block][lane] * units[lane]);
  }
  constexpr std::uint64_t kBitsOfFloat = ~std::uint64_t{0} << (52 - kF32.fraction_bits);
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
    const auto cut = static_cast<float>(std::bit_cast<double>(
        std::bit_cast<std::uint64_t>(totals[lane] / units[lane]) & kBitsOfFloat));
    d[lane] = std::isnan(cut) ? std::bit_cast<float>(kF32.nan()) : cut;
  }
}

[[gnu::always_inline]] inline void add_integers(const TileSum& sum, bool saturates,
                                                Tile<std::uint32_t>& cells) {
  using Limits = std::numeric_limits<std::int32_t>;
  for (std::size_t column = 0; column < kTileColumns; ++column) {
    const Band<float> products = exact_sums(sum, sum.n + column, 0, sum.product.depth);
    for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
      std::uint32_t& cell = cells[column * kBandLanes + lane];
      const std::int64_t total =
          std::int64_t{static_cast<std::int32_t>(cell)} + static_cast<std::int32_t>(products[lane]);
      cell = saturates ? std::clamp<std::int64_t>(total, Limits::min(), Limits::max()) : total;
    }
  }
}

[[gnu::always_inline]] inline void add_floats(const TileSum& sum, const ProductForm& form,
                                              Tile<std::uint32_t>& cells) {
  Tile<float> c;
  const float factor = 1.0F / static_cast<float>(1 << form.d_shift);
  if (sum.is_half) {
    for (std::size_t at = 0; at < kTileCells; ++at) c[at] = f16_to_float(cells[at]) * factor;
  } else {
    for (std::size_t at = 0; at < kTileCells; ++at)
      c[at] = std::bit_cast<float>(cells[at]) * factor;
  }
  Tile<float> d;
  if (is_packed_fp4(form.kind)) {
    for (std::size_t column = 0; column < kTileColumns; ++column)
      add_packed_fp4(sum, sum.n + column, &c[column * kBandLanes], &d[column * kBandLanes]);
  } else {
    add_in_window(sum, c, d);
  }
  if (sum.is_half) {
    for (std::size_t at = 0; at < kTileCells; ++at) cells[at] = nearest_f16(d[at]);
  } else {
    for (std::size_t at = 0; at < kTileCells; ++at) cells[at] = std::bit_cast<std::uint32_t>(d[at]);
  }
}

TILEFUZZ_VECTOR_CLONES void multiply_band(TileSum sum, const ProductForm& form, bool saturates,
                                          LaneMask lanes, std::uint32_t done_columns,
                                          TensorMemory& memory) {
  const TensorProduct& product = sum.product;
  sum.n += done_columns;
  for (std::uint32_t first = product.d.first_column + done_columns; first < product.d.end_column();
       first += kTileColumns, sum.n += kTileColumns) {
    const auto stored = [&](std::uint32_t column) {
      return memory.column(first + column) + sum.first_lane;
    };
    Tile<std::uint32_t> cells;
    if (!product.accumulates) cells.fill(0);
    for (std::size_t column = 0; product.accumulates && column < kTileColumns; ++column)
      std::memcpy(&cells[column * kBandLanes], stored(column), sizeof(Band<float>));
    if (form.kind == ProductKind::I8) {
      add_integers(sum, saturates, cells);
    } else {
      add_floats(sum, form, cells);
    }
    for (std::size_t column = 0; column < kTileColumns; ++column) {
      const std::uint32_t* band = &cells[column * kBandLanes];
      if (lanes == kLowerHalfQuarter) {
        std::memcpy(stored(column), band, sizeof(Band<float>));
      } else {
        for (const int lane : EachLane(lanes)) stored(column)[lane] = band[lane];
      }
    }
  }
}

}  // namespace

void multiply(const TensorProduct& product, const ProductForm& form,
              const ProductDescription& description, ProductWorkspace& workspace,
              TensorMemory& memory) {
  const ProductLayout& layout = product.layout;
  const bool has_window = form.kind != ProductKind::I8 && !is_packed_fp4(form.kind);
  const auto least_normal = [](const TensorFactor& factor) {
    return std::ldexp(1.0F, least_exponent_of(factor.element));
  };
  const bool is_plain = has_window && product.scale_count == 0 && form.d_shift == 0 &&
                        description.d == ptx::Type::F32;
  const std::optional<float> unit =
      is_plain ? exact_unit_of(product, least_normal(workspace.a), least_normal(workspace.b))
               : std::nullopt;
  bool is_a_scaled = false;
  std::optional<std::uint32_t> scaled_n;  // the first of B's columns that are
  for (std::uint32_t lane = 0; lane < kTensorLanes; lane += kBandLanes) {
    const std::uint32_t quarter = lane / kWarpSize;
    const std::uint32_t first_n = layout.first_n_of(quarter);
    if (lane % kWarpSize == 0 && product.scale_count != 0 &&
        read_b_scales(product, description, quarter, workspace.b)) {
      scaled_n.reset();
    }
    const LaneMask lanes = product.d.lanes[quarter] >> lane % kWarpSize & kLowerHalfQuarter;
    const std::uint32_t done_columns =
        unit && lanes == kLowerHalfQuarter
            ? add_exact_columns(product, *unit, lane, first_n, memory)
            : 0;
    if (lanes == 0 || done_columns == product.d.columns) continue;
    if (has_window && !std::exchange(is_a_scaled, true))
      apply_scales(product, workspace.a, 0, kTensorLanes, workspace.scaled_a);
    if (has_window && std::exchange(scaled_n, first_n) != first_n)
      apply_scales(product, workspace.b, first_n, layout.columns(), workspace.scaled_b);
    const TileSum sum{product, workspace, lane, first_n, description.d == ptx::Type::F16};
    multiply_band(sum, form, description.saturates, lanes, done_columns, memory);
  }
}

}  // namespace tilefuzz::cpu::ops
