// What the floating-point families share: the modifiers that act on operands and results, and the
// rules for NaN and signed zero.
#pragma once

#include <cmath>
#include <limits>

#include "cpu/ops/lanewise.hpp"

namespace tilefuzz::cpu::ops {

struct FloatMode {
  Rounding rounding = Rounding::NearestEven;
  bool flushes = false;            // .ftz
  bool saturates = false;          // .sat
  bool rectifies = false;          // .relu
  bool stays_finite = false;       // .satfinite
  bool rounds_to_integer = false;  // .rni and its kin
  bool propagates_nan = false;     // .NaN
  bool xors_sign = false;          // .xorsign.abs
  Handler rounded = nullptr;       // see with_rounding

  // Whether it has a modifier besides the rounding and .ftz.
  bool is_unusual() const {
    return saturates || rectifies || stays_finite || rounds_to_integer || propagates_nan ||
           xors_sign;
  }
  Overflow overflow() const { return stays_finite ? Overflow::Saturate : Overflow::Ieee; }
  bool is_default() const { return rounding == Rounding::NearestEven && !flushes && !is_unusual(); }
};

// Takes .rn, .rz, .rm or .rp.
Rounding take_rounding(Form& form);
// Takes that, .ftz, .sat and .relu, and the modifiers of min and max.
FloatMode take_float_mode(Form& form);

// Makes `mode` the options, and has the processor round as it says while `handler` runs.
Handler with_rounding(Form& form, FloatMode mode, Handler handler);

// `Meaning` with its mode fixed at compile time, which is what lets its loop vectorize.
template <auto Meaning, bool Flushes, typename Signature = decltype(Meaning)>
struct InUsualMode;

template <auto Meaning, bool Flushes, typename Result, typename... Operands>
struct InUsualMode<Meaning, Flushes, Result (*)(FloatMode, Operands...)> {
  static Result apply(Operands... operands) {
    return Meaning(FloatMode{.flushes = Flushes}, operands...);
  }
};

// Binds the operands. Fast math puts .ftz on every f32 instruction, so there that is usual too.
template <auto Meaning, typename T>
Handler vectorized_if_usual(Form& form, FloatMode mode) {
  if (mode.is_unusual()) return scalar<Meaning>(form);
  if (!mode.flushes) return vectorized<InUsualMode<Meaning, false>::apply>(form);
  if constexpr (std::is_same_v<T, float>)
    return vectorized<InUsualMode<Meaning, true>::apply>(form);
  return scalar<Meaning>(form);
}

template <typename T>
constexpr bool kIsHalf = std::is_same_v<T, F16> || std::is_same_v<T, Bf16>;

template <typename Half>
constexpr FloatFormat kFormatOf = std::is_same_v<Half, F16> ? kF16 : kBf16;

template <typename T>
auto value_of(T a) {
  if constexpr (std::is_same_v<T, F16>) {
    return f16_to_float(static_cast<uint16_t>(a));
  } else if constexpr (std::is_same_v<T, Bf16>) {
    return bf16_to_float(static_cast<uint16_t>(a));
  } else {
    return a;
  }
}

template <typename Half>
Half nearest(float value) {
  return Half{std::is_same_v<Half, F16> ? nearest_f16(value) : nearest_bf16(value)};
}

// With `flushes`, a subnormal becomes the zero of its sign.
template <typename T>
T flush(bool flushes, T a) {
  if constexpr (kIsHalf<T>) {
    const auto bits = static_cast<uint16_t>(a);
    const bool is_tiny = (bits & kFormatOf<T>.infinity()) == 0;
    return static_cast<T>(flushes && is_tiny ? bits & kFormatOf<T>.sign_bit() : bits);
  } else {
    return flushes && std::fabs(a) < std::numeric_limits<T>::min() ? std::copysign(T{0}, a) : a;
  }
}

// Applies .sat, which turns NaN into 0, and .relu, which keeps it.
template <typename T>
T clamp(FloatMode mode, T a) {
  if (mode.saturates) return a > 0 ? std::min(a, T{1}) : 0;
  return mode.rectifies && a <= 0 ? 0 : a;
}

// An f32 result that is NaN has one bit pattern on the GPU. An f64 keeps its payload.
inline float canonical(float a) { return std::isnan(a) ? std::bit_cast<float>(kF32.nan()) : a; }
inline double canonical(double a) { return a; }

template <typename T>
T finish(FloatMode mode, T result) {
  return canonical(clamp(mode, flush(mode.flushes, result)));
}

// min or max. A NaN yields to a number unless the mode says otherwise, and -0 is less than +0.
template <bool IsMax, typename T>
T extreme(FloatMode mode, T a, T b) {
  const T sign = std::copysign(T{1}, a) * std::copysign(T{1}, b);
  if (mode.xors_sign) {
    a = std::fabs(a);
    b = std::fabs(b);
  }
  using Bits = std::conditional_t<std::is_same_v<T, float>, uint32_t, uint64_t>;
  const auto a_bits = std::bit_cast<Bits>(a);
  const auto b_bits = std::bit_cast<Bits>(b);
  T result = (IsMax ? a > b : a < b) ? a : b;
  result = a == b ? std::bit_cast<T>(IsMax ? a_bits & b_bits : a_bits | b_bits) : result;
  result = std::isnan(b) ? a : result;
  if (mode.propagates_nan && std::isunordered(a, b)) result = a + b;
  return mode.xors_sign ? std::copysign(result, sign) : result;
}

// Applies a function of 16-bit floats to both halves of its operands.
template <typename Half, auto Meaning, typename... Pairs>
uint32_t on_both_halves(FloatMode mode, Pairs... operands) {
  const auto half = [&](int shift) {
    return static_cast<uint32_t>(Meaning(mode, Half{static_cast<uint16_t>(operands >> shift)}...));
  };
  return half(0) | half(16) << 16;
}

}  // namespace tilefuzz::cpu::ops
