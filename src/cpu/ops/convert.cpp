// cvt between the integer and floating-point types (PTX ISA 9.7.9.21).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

template <typename To, typename From>
To cast(From a) {
  return static_cast<To>(a);
}

template <typename To, typename From>
To saturating_cast(From a) {
  using Limits = std::numeric_limits<To>;
  if (std::cmp_less(a, Limits::min())) return Limits::min();
  return std::cmp_greater(a, Limits::max()) ? Limits::max() : static_cast<To>(a);
}

// .ftz acts on f32 operands and results only.
template <typename T>
T flush_f32(FloatMode mode, T a) {
  if constexpr (std::is_same_v<T, float>) return flush(mode.flushes, a);
  return a;
}

// These run under with_rounding. They call nearbyint because g++ expands rint into arithmetic that
// is right only when rounding to nearest.
template <typename To, typename From>
To to_integer(FloatMode mode, From a) {
  using Limits = std::numeric_limits<To>;
  const auto value = std::nearbyint(static_cast<double>(value_of(flush_f32(mode, a))));
  if (std::isnan(value)) {
    const bool gives_top_bit = std::is_same_v<From, double> || sizeof(To) == sizeof(uint64_t);
    return gives_top_bit ? static_cast<To>(uint64_t{1} << (kBits<To> - 1)) : 0;
  }
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

// Exact, or for a 64-bit integer as good as exact to whoever rounds it to 16 bits.
template <typename From>
double as_double(From a) {
  if constexpr (std::is_same_v<From, uint64_t>) return rounded_to_odd(a);
  if constexpr (std::is_same_v<From, int64_t>) {
    return a < 0 ? -rounded_to_odd(0 - static_cast<uint64_t>(a)) : rounded_to_odd(a);
  }
  return static_cast<double>(a);
}

template <typename To, typename From>
To to_float(FloatMode mode, From a) {
  auto value = value_of(flush_f32(mode, a));
  if constexpr (!std::is_integral_v<From>)
    value = mode.rounds_to_integer ? std::nearbyint(value) : value;
  if constexpr (kIsHalf<To>) {
    return static_cast<To>(
        narrow(clamp(mode, as_double(value)), kFormatOf<To>, mode.rounding, mode.overflow()));
  } else {
    return canonical(clamp(mode, flush_f32(mode, static_cast<To>(value))));
  }
}

int32_t truncate_to_s32(float a) {
  constexpr float kLimit = 0x1p31F;
  const float inside = std::fabs(a) < kLimit ? a : 0;
  const int32_t outside = (a >= kLimit ? INT32_MAX : 0) | (a <= -kLimit ? INT32_MIN : 0);
  return static_cast<int32_t>(inside) | outside;
}

template <typename Half>
float widen(Half a) {
  return value_of(a);
}

template <typename Visit>
Handler for_any_integer(Type type, const Visit& visit) {
  return ptx::bits_of(type) == 8 ? for_type<uint8_t, int8_t>(type, visit)
                                 : for_integer_type(type, visit);
}

template <typename Visit>
Handler for_any_float(Type type, const Visit& visit) {
  return for_type<F16, Bf16, float, double>(type, visit);
}

Handler decode_between_integers(Form& form, Type to, Type from) {
  const bool saturates = form.take("sat");
  return for_any_integer(to, [&]<typename To>(To) {
    return for_any_integer(from, [&]<typename From>(From) {
      return saturates ? each_lane<saturating_cast<To, From>> : vector_handler<cast<To, From>>();
    });
  });
}

// The conversions that sit in the inner loops of ordinary kernels.
Handler common_handler(Type to, Type from, FloatMode mode) {
  if (to == Type::S32 && from == Type::F32 && mode.rounding == Rounding::TowardZero) {
    return vector_handler<truncate_to_s32>();
  }
  if (!mode.is_default()) return nullptr;
  if (to == Type::F32 && from == Type::U32) return vector_handler<cast<float, uint32_t>>();
  if (to == Type::F32 && from == Type::F16) return vector_handler<widen<F16>>();
  if (to == Type::F32 && from == Type::BF16) return vector_handler<widen<Bf16>>();
  if (to == Type::F32 && from == Type::S32) return vector_handler<cast<float, int32_t>>();
  if (to == Type::F16 && from == Type::F32) return vector_handler<nearest<F16>>();
  if (to == Type::BF16 && from == Type::F32) return vector_handler<nearest<Bf16>>();
  return nullptr;
}

Handler general_handler(Type to, Type from) {
  if (!ptx::is_float(to)) {
    return for_any_integer(to, [&]<typename To>(To) {
      return for_any_float(from,
                           []<typename From>(From) { return &each_lane<to_integer<To, From>>; });
    });
  }
  return for_any_float(to, [&]<typename To>(To) {
    const auto handler = []<typename From>(From) { return &each_lane<to_float<To, From>>; };
    return ptx::is_float(from) ? for_any_float(from, handler) : for_any_integer(from, handler);
  });
}

bool is_packed(Type type) {
  return ptx::is_float(type) && type != Type::F16 && type != Type::BF16 && type != Type::F32 &&
         type != Type::F64;
}

}  // namespace

Handler decode_convert(Form& form) {
  if (form.take("pack")) return decode_integer_pack(form);
  const Type to = form.take_type();
  const Type from = form.take_type();
  if (form.take("rs")) return decode_stochastic_convert(form, to, from);
  if (is_packed(to)) return decode_packed_convert(form, to, from);
  form.bind(to, {from});
  if (!ptx::is_float(to) && !ptx::is_float(from)) return decode_between_integers(form, to, from);

  FloatMode mode = take_float_mode(form);
  // An H100 rounds a subnormal f32 to f16 as it is, which shows under .rm and .rp.
  if (to == Type::F16) mode.flushes = false;
  mode.stays_finite = (to == Type::F16 || to == Type::BF16) && form.take("satfinite");
  if (const auto rounding = form.take_as<Rounding>({"rni", "rzi", "rmi", "rpi"})) {
    mode.rounding = *rounding;
    mode.rounds_to_integer = true;
  }
  const Handler common = common_handler(to, from, mode);
  return common != nullptr ? common : with_rounding(form, mode, general_handler(to, from));
}

}  // namespace tilefuzz::cpu::ops
