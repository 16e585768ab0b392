// cvt to the types that are packed into a register: pairs of floats of 4 to 16 bits, tf32, and the
// small integers of cvt.pack (PTX ISA 9.7.9.21, 9.7.9.22).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"
#include "cpu/ops/integer_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

template <const FloatFormat& Format>
uint32_t narrow_to(FloatMode mode, float a) {
  return narrow(clamp(mode, a), Format, mode.rounding, mode.overflow());
}

uint32_t to_tf32(FloatMode mode, float a) { return narrow_to<kTf32>(mode, a) << kTf32Shift; }

// .rna works on the bits alone, so a NaN whose payload is all in the dropped bits ends as infinity.
template <bool StaysFinite>
uint32_t to_tf32_away(uint32_t a) {
  constexpr uint32_t kLastPlace = 1U << kTf32Shift;
  const bool is_finite = (a & kF32.infinity()) != kF32.infinity();
  const uint32_t rounded = (a + (is_finite ? kLastPlace / 2 : 0)) & -kLastPlace;
  const bool is_infinite = (rounded & ~kF32.sign_bit()) == kF32.infinity();
  return StaysFinite && is_infinite ? rounded - kLastPlace : rounded;
}

template <const FloatFormat& Format>
uint32_t to_pair(FloatMode mode, float high, float low) {
  return narrow_to<Format>(mode, high) << Format.place_bits() | narrow_to<Format>(mode, low);
}

// The sign is dropped, and whatever is too large becomes NaN.
uint32_t to_ue8m0(FloatMode mode, float a) {
  constexpr uint32_t kNan = 0xff;
  if (std::isnan(a)) return kNan;
  uint32_t exponent = std::bit_cast<uint32_t>(std::fabs(a)) >> kF32.fraction_bits;
  if (mode.rounding == Rounding::Up && std::fabs(a) > ue8m0_to_float(exponent)) ++exponent;
  return mode.stays_finite ? std::min(exponent, kNan - 1) : exponent;
}

uint32_t to_ue8m0_pair(FloatMode mode, float high, float low) {
  return to_ue8m0(mode, high) << 8 | to_ue8m0(mode, low);
}

template <auto Nearest>
uint32_t to_nearest_pair(float high, float low) {
  return uint32_t{Nearest(high)} << 16 | Nearest(low);
}

template <auto ToPair, auto ToFloat>
uint32_t from_halves(FloatMode mode, uint32_t a) {
  return ToPair(mode, ToFloat(a >> 16), ToFloat(a));
}

template <auto Nearest, auto ToFloat, int PlaceBits = 8>
uint32_t to_halves(FloatMode mode, uint16_t a) {
  return to_nearest_pair<Nearest>(clamp(mode, ToFloat(a >> PlaceBits)), clamp(mode, ToFloat(a)));
}

uint32_t pack_integers(Field field, int32_t high, int32_t low, uint32_t rest) {
  return static_cast<uint32_t>(uint64_t{rest} << 2 * field.bits) |
         field.place(field.clamp(high), 1) | field.place(field.clamp(low), 0);
}

uint32_t pack_halves(Field field, int32_t high, int32_t low) {
  return pack_integers(field, high, low, 0);
}

template <auto ToPair>
Handler narrowing_from(Type from) {
  if (from == Type::F16x2) return each_lane<from_halves<ToPair, f16_to_float>>;
  if (from == Type::BF16x2) return each_lane<from_halves<ToPair, bf16_to_float>>;
  return from == Type::F32 ? each_lane<ToPair> : nullptr;
}

Handler narrowing_handler(Type to, Type from, FloatMode mode) {
  if (to == Type::E4M3x2) return narrowing_from<to_pair<kE4m3>>(from);
  if (to == Type::E5M2x2) return narrowing_from<to_pair<kE5m2>>(from);
  if (to == Type::E3M2x2) return narrowing_from<to_pair<kE3m2>>(from);
  if (to == Type::E2M3x2) return narrowing_from<to_pair<kE2m3>>(from);
  if (to == Type::E2M1x2) return narrowing_from<to_pair<kE2m1>>(from);
  const bool is_directed = mode.rounding == Rounding::TowardZero || mode.rounding == Rounding::Up;
  if (to != Type::UE8M0x2 || !is_directed || mode.rectifies) return nullptr;
  return narrowing_from<to_ue8m0_pair>(from);
}

Handler to_f16_pair_handler(Type from, FloatMode mode) {
  if (from == Type::E4M3x2) return each_lane<to_halves<nearest_f16, e4m3_to_float>>;
  if (from == Type::E5M2x2) return each_lane<to_halves<nearest_f16, e5m2_to_float>>;
  if (from == Type::E3M2x2) return each_lane<to_halves<nearest_f16, e3m2_to_float>>;
  if (from == Type::E2M3x2) return each_lane<to_halves<nearest_f16, e2m3_to_float>>;
  if (from == Type::E2M1x2) return each_lane<to_halves<nearest_f16, e2m1_to_float, 4>>;
  if (from != Type::F32) return nullptr;
  return mode.is_default() ? vector_handler<to_nearest_pair<nearest_f16>>()
                           : each_lane<to_pair<kF16>>;
}

Handler to_bf16_pair_handler(Type from, FloatMode mode) {
  if (from == Type::UE8M0x2) return each_lane<to_halves<nearest_bf16, ue8m0_to_float>>;
  if (from != Type::F32) return nullptr;
  return mode.is_default() ? vector_handler<to_nearest_pair<nearest_bf16>>()
                           : each_lane<to_pair<kBf16>>;
}

}  // namespace

Handler decode_packed_convert(Form& form, Type to, Type from) {
  if (to == Type::TF32 && form.take("rna")) {
    form.bind(to, {from});
    return form.take("satfinite") ? each_lane<to_tf32_away<true>>
                                  : vector_handler<to_tf32_away<false>>();
  }
  const FloatMode mode{.rounding = take_rounding(form),
                       .rectifies = form.take("relu"),
                       .stays_finite = form.take("satfinite")};
  form.decoder().options(mode);
  if (from == Type::F32 && to != Type::TF32) {
    form.bind(to, {from, from});
  } else {
    form.bind(to, {from});
  }
  if (to == Type::TF32) return from == Type::F32 ? each_lane<to_tf32> : nullptr;
  if (to == Type::F16x2) return to_f16_pair_handler(from, mode);
  return to == Type::BF16x2 ? to_bf16_pair_handler(from, mode) : narrowing_handler(to, from, mode);
}

Handler decode_integer_pack(Form& form) {
  const int index = required(form.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"}),
                             "tilefuzz does not know its type");
  const Field field{static_cast<uint8_t>(2 << index / 2), index % 2 == 1};
  form.decoder().options(field);
  if (!form.take("sat") || !form.take("s32")) return nullptr;
  return form.take("b32") ? scalar<pack_integers>(form) : scalar<pack_halves>(form);
}

}  // namespace tilefuzz::cpu::ops
