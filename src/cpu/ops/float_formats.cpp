#include "cpu/ops/float_formats.hpp"

#include <algorithm>

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

bool points_away_from_zero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::Down : Rounding::Up);
}

// `magnitude` divided by 2^shift, for a shift of 1 to 63.
std::uint64_t shift_and_round(std::uint64_t magnitude, int shift, Rounding rounding,
                              bool negative) {
  const std::uint64_t kept = magnitude >> shift;
  const std::uint64_t lost = magnitude - (kept << shift);
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const bool goes_up = rounding == Rounding::NearestEven
                           ? lost + kept % 2 > half
                           : lost != 0 && points_away_from_zero(rounding, negative);
  return kept + (goes_up ? 1 : 0);
}

// The exponent and fraction fields of a finite value, as if the exponent had no upper limit.
std::uint64_t unbounded_fields(double value, FloatFormat format, Rounding rounding) {
  constexpr std::uint64_t kHiddenBit = std::uint64_t{1} << kDoubleFractionBits;
  const auto bits = std::bit_cast<std::uint64_t>(std::fabs(value));
  const auto double_exponent = static_cast<int>(bits >> kDoubleFractionBits);
  const std::uint64_t significand = bits % kHiddenBit + (double_exponent == 0 ? 0 : kHiddenBit);
  const int exponent = double_exponent - kDoubleBias + format.bias();
  const int subnormal_shift = std::max(1 - exponent, 0);
  const int shift = std::min(kDoubleFractionBits - format.fraction_bits + subnormal_shift, 63);
  // The hidden bit, and any carry out of the fraction, add to the exponent field.
  return (static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << format.fraction_bits) +
         shift_and_round(significand, shift, rounding, std::signbit(value));
}

}  // namespace

std::uint32_t narrow(double value, FloatFormat format, Rounding rounding, Overflow overflow) {
  if (std::isnan(value)) return format.nan();
  const bool negative = std::signbit(value);
  const std::uint32_t sign = negative ? format.sign_bit() : 0;
  const std::uint64_t fields = unbounded_fields(value, format, rounding);
  if (fields <= format.largest()) return sign | static_cast<std::uint32_t>(fields);
  const bool reaches_infinity = std::isinf(value) || rounding == Rounding::NearestEven ||
                                points_away_from_zero(rounding, negative);
  return sign | (format.largest() + (reaches_infinity && overflow == Overflow::Ieee));
}

double rounded_to_odd(std::uint64_t value) {
  const int excess = std::max(static_cast<int>(std::bit_width(value)) - kDoubleFractionBits - 1, 0);
  const std::uint64_t kept = value >> excess;
  return static_cast<double>((kept | (kept << excess != value)) << excess);
}

}  // namespace tilefuzz::cpu::ops
