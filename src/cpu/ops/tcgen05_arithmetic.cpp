#include "cpu/ops/tcgen05_arithmetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "cpu/ops/float_formats.hpp"
#include "cpu/ops/tcgen05_factors.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kWindowBits = 25;
constexpr int kPackedWindowBits = 35;

// Sums are made for this many lanes of one column at a time.
constexpr std::uint32_t kBandLanes = kHalfQuarterLanes;
template <typename T>
using Band = std::array<T, kBandLanes>;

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

// One band of one column.
struct BandSum {
  const TensorProduct& product;
  const ProductWorkspace& factors;
  std::uint32_t first_lane;
  std::uint32_t n;
  bool is_half;  // D holds f16

  int least_exponent_of_d() const { return least_exponent_of(is_half ? kF16 : kF32); }
};

// Handles every value. The result is rounded to odd if it is to become an f16.
[[gnu::noinline]] float slow_sum(const BandSum& sum, std::uint32_t lane, float c) {
  const TensorFactor& a = sum.factors.a;
  const TensorFactor& b = sum.factors.b;
  const bool is_scaled = sum.product.scale_count != 0;
  const float a_scale = is_scaled ? a.scales[0][lane] : 1;
  const float b_scale = is_scaled ? b.scales[0][sum.n] : 1;
  const int least_of_a = least_exponent_of(a.element);
  const int least_of_b = least_exponent_of(b.element);
  std::array<double, ScaledFactor::kMaxDepth> terms{};
  double plain_total = c;
  int top = c == 0 ? kZeroExponent : encoded_exponent(c, sum.least_exponent_of_d());
  for (std::uint32_t k = 0; k < sum.product.depth; ++k) {
    if (sum.product.metadata && !a.present[lane][k]) continue;
    const float left = a.values[k][lane];
    const float right = b.values[k][sum.n];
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

constexpr std::size_t kVectorLanes = 8;
using Floats = float __attribute__((vector_size(kVectorLanes * sizeof(float)), aligned(4)));
using AlignedFloats = float __attribute__((vector_size(sizeof(Floats))));
using Integers = std::int32_t __attribute__((vector_size(sizeof(Floats)), aligned(4)));
using Exponents = std::int16_t __attribute__((vector_size(kBandLanes * 2), aligned(2)));

// Replaces each element of C by its sum.
[[gnu::always_inline]] inline void add_in_window(const BandSum& sum, Band<float>& sums) {
  const ScaledFactor& a = sum.factors.scaled_a;
  const ScaledFactor& b = sum.factors.scaled_b;
  const std::size_t depth = sum.product.depth;
  const std::size_t first = sum.first_lane;
  const std::size_t n = sum.n;
  // Eight terms always fit in 32 bits, and every depth is a multiple of that.
  constexpr std::size_t kTerms = 8;

  Exponents largest = Exponents{} + std::int16_t{kZeroExponent};
  for (std::size_t start = 0; start < depth; start += kTerms) {
#pragma GCC unroll 8
    for (std::size_t k = start; k < start + kTerms; ++k) {
      const Exponents next =
          *reinterpret_cast<const Exponents*>(&a.exponents[k][first]) + b.exponents[k][n];
      largest = largest > next ? largest : next;
    }
  }
  Band<std::int16_t> tops;
  std::memcpy(tops.data(), &largest, sizeof tops);

  // A total can have more bits than a float or an integer, so it is kept in two parts.
  constexpr int kLowBits = 12;
  constexpr int kLowMask = (1 << kLowBits) - 1;
  const int least_of_d = sum.least_exponent_of_d();
  Band<float> units;
  Band<float> quanta;
  Band<std::int32_t> highs;
  Band<std::int32_t> lows;
  LaneMask slow_lanes = 0;
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
    const float c = sums[lane];
    const int top =
        std::max<int>(tops[lane], c == 0 ? kZeroExponent : encoded_exponent(c, least_of_d));
    const int quick = std::min(std::max(top, kLeastQuickExponent), kGreatestQuickExponent);
    slow_lanes |= (top != quick) & (top > kZeroExponent / 2) ? kLaneBits[lane] : 0;
    units[lane] = std::bit_cast<float>((kF32.bias() + kWindowBits - quick) << kF32.fraction_bits);
    quanta[lane] = std::bit_cast<float>((kF32.bias() - kWindowBits + quick) << kF32.fraction_bits);
    const auto term = static_cast<std::int32_t>((top == quick ? c : 0) * units[lane]);
    highs[lane] = term >> kLowBits;
    lows[lane] = term & kLowMask;
  }

  for (std::size_t start = 0; start < depth; start += kTerms) {
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < kBandLanes; lane += kVectorLanes) {
      const Floats unit = *reinterpret_cast<const Floats*>(&units[lane]);
      Integers part{};
#pragma GCC unroll 8
      for (std::size_t k = start; k < start + kTerms; ++k) {
        const Floats left = *reinterpret_cast<const Floats*>(&a.values[k][first + lane]);
        part += __builtin_convertvector(left * b.values[k][n] * unit, Integers);
      }
      *reinterpret_cast<Integers*>(&highs[lane]) += part >> kLowBits;
      *reinterpret_cast<Integers*>(&lows[lane]) += part & kLowMask;
    }
  }

  const Band<float> c = sums;
  const std::int32_t odd_bit = sum.is_half ? 1 : 0;
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
    const float high = static_cast<float>(highs[lane]) * (1 << kLowBits);
    const auto low = static_cast<float>(lows[lane]);
    const float nearest = high + low;
    const float error = high - nearest + low;
    const std::int32_t cut = std::bit_cast<std::int32_t>(nearest) - (error * nearest < 0 ? 1 : 0);
    sums[lane] = std::bit_cast<float>(cut | (error != 0 ? odd_bit : 0)) * quanta[lane];
  }
  for (const int lane : EachLane(slow_lanes)) sums[lane] = slow_sum(sum, first + lane, c[lane]);
}

// Sums of small integers or of fp4 are exact in a float.
[[gnu::always_inline]] inline Band<float> exact_sums(const BandSum& sum, std::size_t first_k,
                                                     std::size_t count) {
  const auto& left = sum.factors.a.values;
  const auto& right = sum.factors.b.values;
  std::array<AlignedFloats, 4> parts{};
  for (std::size_t k = first_k; k < first_k + count; k += 2) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const float* lanes = &left[k + i / 2][sum.first_lane + i % 2 * kVectorLanes];
      parts[i] += *reinterpret_cast<const Floats*>(lanes) * right[k + i / 2][sum.n];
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
[[gnu::always_inline]] inline void add_packed_fp4(const BandSum& sum, Band<float>& sums) {
  const std::size_t count = sum.product.scale_count;
  const std::size_t block_depth = sum.product.depth / count;
  std::array<Band<double>, TensorFactor::kMaxScales> terms;
  Band<double> tops;
  for (std::size_t lane = 0; lane < kBandLanes; ++lane)
    tops[lane] = std::max(power_of_two_below(sums[lane]), 0x1p-300);
  for (std::size_t block = 0; block < count; ++block) {
    const Band<float> products = exact_sums(sum, block * block_depth, block_depth);
    const double right = sum.factors.b.scales[block][sum.n];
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
    totals[lane] = std::trunc(sums[lane] * units[lane]) + 0.0;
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
    sums[lane] = std::isnan(cut) ? std::bit_cast<float>(kF32.nan()) : cut;
  }
}

[[gnu::always_inline]] inline void add_integers(const BandSum& sum, bool saturates,
                                                Band<std::uint32_t>& cells) {
  using Limits = std::numeric_limits<std::int32_t>;
  const Band<float> products = exact_sums(sum, 0, sum.product.depth);
  for (std::size_t lane = 0; lane < kBandLanes; ++lane) {
    const std::int64_t total = std::int64_t{static_cast<std::int32_t>(cells[lane])} +
                               static_cast<std::int32_t>(products[lane]);
    cells[lane] = saturates ? std::clamp<std::int64_t>(total, Limits::min(), Limits::max()) : total;
  }
}

[[gnu::always_inline]] inline void add_floats(const BandSum& sum, const ProductForm& form,
                                              Band<std::uint32_t>& cells) {
  auto sums = std::bit_cast<Band<float>>(cells);
  if (sum.is_half) std::ranges::transform(cells, sums.begin(), f16_to_float);
  if (form.d_shift != 0) {
    for (float& value : sums) value /= static_cast<float>(1 << form.d_shift);
  }
  if (is_packed_fp4(form.kind)) {
    add_packed_fp4(sum, sums);
  } else {
    add_in_window(sum, sums);
  }
  cells = std::bit_cast<Band<std::uint32_t>>(sums);
  if (sum.is_half) std::ranges::transform(sums, cells.begin(), nearest_f16);
}

TILEFUZZ_VECTOR_CLONES void multiply_band(BandSum sum, const ProductForm& form, bool saturates,
                                          LaneMask lanes, TensorMemory& memory) {
  const TensorProduct& product = sum.product;
  for (std::uint32_t column = product.d.first_column; column < product.d.end_column();
       ++column, ++sum.n) {
    std::uint32_t* stored = memory.column(column) + sum.first_lane;
    Band<std::uint32_t> cells{};
    if (product.accumulates) std::memcpy(cells.data(), stored, sizeof cells);
    if (form.kind == ProductKind::I8) {
      add_integers(sum, saturates, cells);
    } else {
      add_floats(sum, form, cells);
    }
    if (lanes == kLowerHalfQuarter) {
      std::memcpy(stored, cells.data(), sizeof cells);
    } else {
      for (const int lane : EachLane(lanes)) stored[lane] = cells[lane];
    }
  }
}

}  // namespace

void multiply(const TensorProduct& product, const ProductForm& form,
              const ProductDescription& description, ProductWorkspace& workspace,
              TensorMemory& memory) {
  const ProductLayout& layout = product.layout;
  const bool has_window = form.kind != ProductKind::I8 && !is_packed_fp4(form.kind);
  if (has_window) apply_scales(product, workspace.a, 0, kTensorLanes, workspace.scaled_a);
  for (std::uint32_t quarter = 0; quarter < kQuarters; ++quarter) {
    const std::uint32_t first_n = layout.first_n_of(quarter);
    const bool has_new_scales =
        product.scale_count != 0 && read_b_scales(product, description, quarter, workspace.b);
    if (has_window && (has_new_scales || quarter == 0 || first_n != layout.first_n_of(quarter - 1)))
      apply_scales(product, workspace.b, first_n, layout.columns(), workspace.scaled_b);
    for (std::uint32_t first = 0; first < kWarpSize; first += kBandLanes) {
      const LaneMask lanes = product.d.lanes[quarter] >> first & kLowerHalfQuarter;
      if (lanes == 0) continue;
      const BandSum sum{product, workspace, quarter * kWarpSize + first, first_n,
                        description.d == ptx::Type::F16};
      multiply_band(sum, form, description.saturates, lanes, memory);
    }
  }
}

}  // namespace tilefuzz::cpu::ops
