// f32 and f64 arithmetic that is rounded as IEEE 754 says (PTX ISA 9.7.3), with the forms for
// pairs of f32 and for 16-bit factors (9.7.5).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr auto kAdd = [](auto a, auto b) { return a + b; };
constexpr auto kSub = [](auto a, auto b) { return a - b; };
constexpr auto kMul = [](auto a, auto b) { return a * b; };
constexpr auto kDiv = [](auto a, auto b) { return a / b; };
constexpr auto kFma = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
constexpr auto kRcp = [](auto a) { return 1 / a; };
constexpr auto kSqrt = [](auto a) { return std::sqrt(a); };
constexpr auto kAbs = [](auto a) { return std::fabs(a); };
constexpr auto kNeg = [](auto a) { return -a; };

template <const auto& Meaning, typename T, typename... Others>
T rounded(FloatMode mode, T a, Others... others) {
  const auto in = [&](auto precision) {
    using Precision = decltype(precision);
    return Meaning(Precision{flush(mode.flushes, a)}, Precision{flush(mode.flushes, others)}...);
  };
  const T result = in(T{});
  // .ftz also takes a result that reaches the least normal number only by being rounded as a
  // subnormal (seen on an H100). Doubled, it keeps all its bits.
  const bool is_tiny = mode.flushes && std::fabs(static_cast<T>(2 * in(double{}))) <
                                           2 * std::numeric_limits<T>::min();
  return canonical(clamp(mode, is_tiny ? std::copysign(T{0}, result) : result));
}

template <bool IsMax, typename T>
T min_or_max(FloatMode mode, T a, T b) {
  return canonical(extreme<IsMax>(mode, flush(mode.flushes, a), flush(mode.flushes, b)));
}

template <bool IsMax, bool OfMagnitudes>
float extreme_of_three(FloatMode mode, float a, float b, float c) {
  const auto input = [](float value) { return OfMagnitudes ? std::fabs(value) : value; };
  return min_or_max<IsMax>(mode, min_or_max<IsMax>(mode, input(a), input(b)), input(c));
}

template <const auto& Meaning, typename... Pairs>
uint64_t on_both_floats(FloatMode mode, Pairs... operands) {
  const auto result = [&](int shift) -> uint64_t {
    return std::bit_cast<uint32_t>(
        rounded<Meaning>(mode, std::bit_cast<float>(static_cast<uint32_t>(operands >> shift))...));
  };
  return result(0) | result(32) << 32;
}

template <const auto& Meaning, typename... Operands>
float widened(FloatMode mode, Operands... operands) {
  return rounded<Meaning>(mode, value_of(operands)...);
}

template <typename T>
T copysign(T sign, T magnitude) {
  return std::copysign(magnitude, sign);
}

enum class Property : uint8_t { Finite, Infinite, Number, NotANumber, Normal, Subnormal };

struct Test {
  Property property;
};

template <typename T>
bool testp(Test test, T a) {
  switch (test.property) {
    case Property::Finite:
      return std::isfinite(a);
    case Property::Infinite:
      return std::isinf(a);
    case Property::Number:
      return !std::isnan(a);
    case Property::NotANumber:
      return std::isnan(a);
    case Property::Normal:
      return std::isnormal(a) || a == 0;
    case Property::Subnormal:
      return std::fpclassify(a) == FP_SUBNORMAL;
  }
  return false;
}

template <typename T>
Handler decode_testp(Form& form) {
  const auto property =
      form.take_as<Property>({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  form.decoder().options(Test{required(property, "tilefuzz does not know its test")});
  return scalar<testp<T>>(form);
}

// `Others` repeats T for each operand after the first.
template <const auto& Meaning, typename T, typename... Others>
Handler define(Form& form, FloatMode mode) {
  return vectorized_if_usual<rounded<Meaning, T, Others...>, T>(form, mode);
}

template <typename T>
Handler decode_rounded(Form& form, FloatMode mode) {
  if (form.is("add")) return define<kAdd, T, T>(form, mode);
  if (form.is("sub")) return define<kSub, T, T>(form, mode);
  if (form.is("mul")) return define<kMul, T, T>(form, mode);
  if (form.is("div")) return define<kDiv, T, T>(form, mode);
  if (form.is("fma") || form.is("mad")) return define<kFma, T, T, T>(form, mode);
  if (form.is("rcp")) return define<kRcp, T>(form, mode);
  if (form.is("sqrt")) return define<kSqrt, T>(form, mode);
  if (form.is("abs")) return define<kAbs, T>(form, mode);
  if (form.is("neg")) return define<kNeg, T>(form, mode);
  if (form.is("min")) return vectorized_if_usual<min_or_max<false, T>, T>(form, mode);
  return form.is("max") ? vectorized_if_usual<min_or_max<true, T>, T>(form, mode) : nullptr;
}

template <bool IsMax>
Handler decode_three_inputs(Form& form, FloatMode mode) {
  return form.take("abs") ? scalar<extreme_of_three<IsMax, true>>(form)
                          : vectorized_if_usual<extreme_of_three<IsMax, false>, float>(form, mode);
}

template <const auto& Meaning, typename... Pairs>
Handler define_on_pairs(Form& form, FloatMode mode) {
  return vectorized_if_usual<on_both_floats<Meaning, Pairs...>, float>(form, mode);
}

Handler decode_pairs(Form& form, FloatMode mode) {
  if (form.is("add")) return define_on_pairs<kAdd, uint64_t, uint64_t>(form, mode);
  if (form.is("sub")) return define_on_pairs<kSub, uint64_t, uint64_t>(form, mode);
  if (form.is("mul")) return define_on_pairs<kMul, uint64_t, uint64_t>(form, mode);
  return form.is("fma") ? define_on_pairs<kFma, uint64_t, uint64_t, uint64_t>(form, mode) : nullptr;
}

template <typename Half>
Handler decode_mixed(Form& form) {
  if (form.is("add")) return scalar<widened<kAdd, Half, float>>(form);
  if (form.is("sub")) return scalar<widened<kSub, Half, float>>(form);
  return form.is("fma") ? scalar<widened<kFma, Half, Half, float>>(form) : nullptr;
}

template <typename T>
Handler decode_any_form(Form& form, FloatMode mode) {
  if constexpr (std::is_same_v<T, float>) {
    if (form.take("f16")) return decode_mixed<F16>(form);
    if (form.take("bf16")) return decode_mixed<Bf16>(form);
    const bool has_three_inputs = form.decoder().operand_count() == 4 && !mode.xors_sign;
    if (has_three_inputs && form.is("min")) return decode_three_inputs<false>(form, mode);
    if (has_three_inputs && form.is("max")) return decode_three_inputs<true>(form, mode);
  }
  return decode_rounded<T>(form, mode);
}

}  // namespace

Handler decode_float(Form& form, Type type) {
  if (type == Type::F32x2) {
    const FloatMode mode = take_float_mode(form);
    return with_rounding(form, mode, decode_pairs(form, mode));
  }
  return for_type<float, double>(type, [&]<typename T>(T) {
    if (form.is("testp")) return decode_testp<T>(form);
    if (form.is("copysign")) return vectorized<copysign<T>>(form);
    const FloatMode mode = take_float_mode(form);
    return with_rounding(form, mode, decode_any_form<T>(form, mode));
  });
}

}  // namespace tilefuzz::cpu::ops
