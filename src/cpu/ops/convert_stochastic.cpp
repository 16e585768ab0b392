// cvt.rs, which adds random bits to those that it drops, and rounds by the carry (PTX
// ISA 9.7.9.21).
#include <algorithm>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

// `chance` is from 0 to below 1, in units of the result's last place.
uint32_t round_by_chance(FloatMode mode, FloatFormat format, float a, double chance) {
  const double value = clamp(mode, a);
  const int exponent = std::clamp(std::ilogb(value), 1 - format.bias(), kF32.bias());
  const double last_place = std::ldexp(1.0, exponent - format.fraction_bits);
  const double magnitude = std::trunc(std::fabs(value) / last_place + chance) * last_place;
  return narrow(std::copysign(magnitude, value), format, Rounding::NearestEven, mode.overflow());
}

template <const FloatFormat& Format>
uint32_t to_random_pair(FloatMode mode, float high, float low, uint32_t random) {
  constexpr uint32_t kChances = 1U << (kF32.fraction_bits - Format.fraction_bits);
  const auto convert = [&](float a, uint32_t bits) {
    return round_by_chance(mode, Format, a, static_cast<double>(bits % kChances) / kChances);
  };
  return convert(high, random >> 16) << 16 | convert(low, random);
}

// The manual says which 16 bits each two values share, and not how. Here each has 8 of its own.
template <const FloatFormat& Format>
uint32_t to_random_four(FloatMode mode, float a, float b, float e, float f, uint32_t random) {
  constexpr bool kIsNibble = Format.place_bits() == 4;
  const std::array values{a, b, e, f};
  const std::array bytes{3, kIsNibble ? 1 : 2, kIsNibble ? 2 : 1, 0};
  uint32_t result = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double chance = (random >> 8 * bytes[i] & 0xff) / 256.0;
    result = result << Format.place_bits() | round_by_chance(mode, Format, values[i], chance);
  }
  return result;
}

}  // namespace

Handler decode_stochastic_convert(Form& form, Type to, Type from) {
  form.decoder().options(
      FloatMode{.rectifies = form.take("relu"), .stays_finite = form.take("satfinite")});
  if (from != Type::F32) return nullptr;
  if (to == Type::F16x2) return scalar<to_random_pair<kF16>>(form);
  if (to == Type::BF16x2) return scalar<to_random_pair<kBf16>>(form);
  form.bind(to, {from, Type::B32});
  if (form.decoder().length_of(1) != 4) return nullptr;
  if (to == Type::E4M3x4) return each_lane<to_random_four<kE4m3>>;
  if (to == Type::E5M2x4) return each_lane<to_random_four<kE5m2>>;
  if (to == Type::E2M3x4) return each_lane<to_random_four<kE2m3>>;
  if (to == Type::E3M2x4) return each_lane<to_random_four<kE3m2>>;
  return to == Type::E2M1x4 ? each_lane<to_random_four<kE2m1>> : nullptr;
}

}  // namespace tilefuzz::cpu::ops
