// cvt to the types that are packed into a register: pairs of 16-bit and 8-bit floats, tf32, and the
// small integers of cvt.pack (PTX ISA 9.7.9.21, 9.7.9.22).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"
#include "cpu/ops/integer_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

template <const FloatFormat& Format>
uint32_t narrow_to(FloatMode mode, float a) {
  return narrow(clamp(mode, a), Format, mode.rounding,
                mode.stays_finite ? Overflow::Saturate : Overflow::Ieee);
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
  constexpr int kShift = std::bit_width(Format.sign_bit());
  return narrow_to<Format>(mode, high) << kShift | narrow_to<Format>(mode, low);
}

template <auto Nearest>
uint32_t to_nearest_pair(float high, float low) {
  return uint32_t{Nearest(high)} << 16 | Nearest(low);
}

template <const FloatFormat& Format>
uint32_t from_f16_pair(FloatMode mode, uint32_t a) {
  return to_pair<Format>(mode, f16_to_float(a >> 16), f16_to_float(a));
}

template <auto ToFloat>
uint32_t to_f16_pair(FloatMode mode, uint16_t a) {
  return to_nearest_pair<nearest_f16>(clamp(mode, ToFloat(a >> 8)), clamp(mode, ToFloat(a)));
}

uint32_t pack_integers(Field field, int32_t high, int32_t low, uint32_t rest) {
  return static_cast<uint32_t>(uint64_t{rest} << 2 * field.bits) |
         field.place(field.clamp(high), 1) | field.place(field.clamp(low), 0);
}

uint32_t pack_halves(Field field, int32_t high, int32_t low) {
  return pack_integers(field, high, low, 0);
}

Handler two_floats_handler(Type to, FloatMode mode) {
  const bool is_plain = mode.is_default();
  if (to == Type::F16x2) {
    return is_plain ? vector_handler<to_nearest_pair<nearest_f16>>() : each_lane<to_pair<kF16>>;
  }
  if (to == Type::BF16x2) {
    return is_plain ? vector_handler<to_nearest_pair<nearest_bf16>>() : each_lane<to_pair<kBf16>>;
  }
  return to == Type::E4M3x2 ? each_lane<to_pair<kE4m3>> : each_lane<to_pair<kE5m2>>;
}

Handler one_source_handler(Type to, Type from) {
  if (to == Type::TF32 && from == Type::F32) return each_lane<to_tf32>;
  if (to == Type::E4M3x2 && from == Type::F16x2) return each_lane<from_f16_pair<kE4m3>>;
  if (to == Type::E5M2x2 && from == Type::F16x2) return each_lane<from_f16_pair<kE5m2>>;
  if (to == Type::F16x2 && from == Type::E4M3x2) return each_lane<to_f16_pair<e4m3_to_float>>;
  if (to == Type::F16x2 && from == Type::E5M2x2) return each_lane<to_f16_pair<e5m2_to_float>>;
  return nullptr;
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
    return two_floats_handler(to, mode);
  }
  form.bind(to, {from});
  return one_source_handler(to, from);
}

Handler decode_integer_pack(Form& form) {
  const int index = required(form.take_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"}),
                             "its type is unknown");
  const Field field{static_cast<uint8_t>(2 << index / 2), index % 2 == 1};
  form.decoder().options(field);
  if (!form.take("sat") || !form.take("s32")) return nullptr;
  return form.take("b32") ? scalar<pack_integers>(form) : scalar<pack_halves>(form);
}

}  // namespace tilefuzz::cpu::ops
