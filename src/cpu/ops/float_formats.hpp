// The floating-point formats narrower than f32, and conversions to and from them (PTX ISA 5.2.3).
// The inline ones have no branches that a compiler cannot turn into selects, so lane loops over
// them vectorize.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace tilefuzz::cpu::ops {

enum class Rounding : std::uint8_t { NearestEven, TowardZero, Down, Up };

// The bits of a 16-bit float, as a type of their own.
enum class F16 : std::uint16_t {};
enum class Bf16 : std::uint16_t {};

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;
  bool has_nan = true;  // without one, nan() is the largest number, which a NaN converts to

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr std::uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  // Of its place among others in a register, with any padding.
  constexpr int place_bits() const { return std::bit_ceil(1U + exponent_bits + fraction_bits); }
  constexpr std::uint32_t nan() const { return sign_bit() - 1; }
  constexpr std::uint32_t infinity() const { return sign_bit() - (1U << fraction_bits); }
  constexpr std::uint32_t largest() const {
    return has_infinity ? infinity() - 1 : nan() - (has_nan ? 1 : 0);
  }
};

constexpr FloatFormat kF32{8, 23};
constexpr FloatFormat kTf32{8, 10};  // in a register, it fills the top 19 bits
constexpr FloatFormat kF16{5, 10};
constexpr FloatFormat kBf16{8, 7};
constexpr FloatFormat kE5m2{5, 2};
constexpr FloatFormat kE4m3{4, 3, false};
constexpr FloatFormat kE3m2{3, 2, false, false};
constexpr FloatFormat kE2m3{2, 3, false, false};
constexpr FloatFormat kE2m1{2, 1, false, false};

constexpr int kTf32Shift = kF32.fraction_bits - kTf32.fraction_bits;

enum class Overflow : std::uint8_t { Ieee, Saturate };

// The bits of `value` in `format`, rounded once. Every NaN becomes the canonical one.
std::uint32_t narrow(double value, FloatFormat format, Rounding rounding,
                     Overflow overflow = Overflow::Ieee);

// `value` with as many bits as a double holds, and the last of them set if any was lost. Rounding
// that to a format at least two bits shorter gives the same as rounding `value` itself.
double rounded_to_odd(std::uint64_t value);

inline float f16_to_float(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7fffU;
  const std::uint32_t rebiased = (magnitude << 13) + ((127U - 15) << 23);
  const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
  std::uint32_t result = magnitude < 0x400 ? std::bit_cast<std::uint32_t>(subnormal) : rebiased;
  result |= magnitude >= kF16.infinity() ? kF32.infinity() : 0;
  return std::bit_cast<float>(result | (bits & 0x8000U) << 16);
}

inline float bf16_to_float(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

inline float tf32_to_float(std::uint32_t bits) {
  return std::bit_cast<float>(bits >> kTf32Shift << kTf32Shift);
}

inline float e5m2_to_float(std::uint8_t bits) {
  return f16_to_float(static_cast<std::uint16_t>(bits << 8));
}

// Reads every pattern as a number, and ignores the bits above the sign.
template <const FloatFormat& Format>
float finite_to_float(std::uint8_t bits) {
  // Moved into the fields of an f16, the value is short by the difference of the two biases.
  constexpr int kWidth = Format.exponent_bits + Format.fraction_bits;
  const std::uint32_t sign = (bits & Format.sign_bit()) << (15 - kWidth);
  const std::uint32_t fields = (bits & Format.nan()) << (kF16.fraction_bits - Format.fraction_bits);
  return f16_to_float(static_cast<std::uint16_t>(sign | fields)) *
         static_cast<float>(1 << (kF16.bias() - Format.bias()));
}

inline float e4m3_to_float(std::uint8_t bits) {
  return (bits & 0x7fU) == kE4m3.nan() ? std::bit_cast<float>(kF32.nan())
                                       : finite_to_float<kE4m3>(bits);
}

inline float e3m2_to_float(std::uint8_t bits) { return finite_to_float<kE3m2>(bits); }
inline float e2m3_to_float(std::uint8_t bits) { return finite_to_float<kE2m3>(bits); }
inline float e2m1_to_float(std::uint8_t bits) { return finite_to_float<kE2m1>(bits); }

// The two types of block scales have no sign. A ue8m0 is a power of two, and so is never zero.
inline float ue4m3_to_float(std::uint8_t bits) { return e4m3_to_float(bits & 0x7f); }

inline float ue8m0_to_float(std::uint8_t bits) {
  const std::uint32_t power = bits == 0 ? 1U << 22 : std::uint32_t{bits} << 23;
  return std::bit_cast<float>(bits == 0xff ? kF32.nan() : power);
}

// As narrow(value, kF16, Rounding::NearestEven).
inline std::uint16_t nearest_f16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & 0x7fffffff;
  const std::uint32_t normal =
      (magnitude - ((127U - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last place of a float between 0.5 and 1 is that of a subnormal f16.
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::fabs(value) + 0.5F) & 0x7ff;
  std::uint32_t result = std::fabs(value) < 0x1p-14F ? subnormal : normal;
  result = std::fabs(value) >= 0x1p16F ? kF16.infinity() : result;
  return static_cast<std::uint16_t>(std::isnan(value) ? kF16.nan()
                                                      : result | (bits >> 16 & 0x8000));
}

// As narrow(value, kBf16, Rounding::NearestEven).
inline std::uint16_t nearest_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return static_cast<std::uint16_t>(std::isnan(value) ? kBf16.nan() : rounded);
}

}  // namespace tilefuzz::cpu::ops
