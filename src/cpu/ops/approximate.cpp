// The .approx and .full instructions. The GPU uses tables that are not published, so these give the
// true value, rounded, which lies within the manual's error bounds.
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_rules.hpp"

namespace tilefuzz::cpu::ops {
namespace {

double rcp(double a) { return 1 / a; }
double sqrt(double a) { return std::sqrt(a); }
double rsqrt(double a) { return 1 / std::sqrt(a); }
double sin(double a) { return std::sin(a); }
double cos(double a) { return std::cos(a); }
double lg2(double a) { return std::log2(a); }
float ex2(float a) { return std::exp2(a); }
double tanh(double a) { return std::tanh(a); }

template <auto Meaning>
float of_f32(FloatMode mode, float a) {
  return finish(mode, static_cast<float>(Meaning(flush(mode.flushes, a))));
}

template <typename Half, auto Meaning>
Half of_half(FloatMode mode, Half a) {
  return flush(mode.flushes, nearest<Half>(of_f32<Meaning>(mode, value_of(a))));
}

// With .ftz, the f64 forms read and write only the upper 32 bits.
template <auto Meaning>
double of_upper_f64(double a) {
  const auto upper = [](double value) {
    return flush(true, std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 32 << 32));
  };
  return upper(Meaning(upper(a)));
}

float div_full(FloatMode mode, float a, float b) {
  return finish(mode, flush(mode.flushes, a) / flush(mode.flushes, b));
}

// It multiplies by the reciprocal, which is zero for the largest divisors.
float div_approx(FloatMode mode, float a, float b) {
  return div_full(mode, a,
                  std::fabs(b) > 0x1p126F ? b * std::numeric_limits<float>::infinity() : b);
}

template <auto Meaning>
Handler decode_function(Form& form, Type type) {
  if (type == Type::F32) return scalar<of_f32<Meaning>>(form);
  if (type == Type::F16) return scalar<of_half<F16, Meaning>>(form);
  if (type == Type::BF16) return scalar<of_half<Bf16, Meaning>>(form);
  if (type == Type::F16x2)
    return scalar<on_both_halves<F16, of_half<F16, Meaning>, uint32_t>>(form);
  if (type != Type::BF16x2) return nullptr;
  return scalar<on_both_halves<Bf16, of_half<Bf16, Meaning>, uint32_t>>(form);
}

Handler decode_f32(Form& form, FloatMode mode) {
  if (form.is("div")) return vectorized_if_usual<div_approx, float>(form, mode);
  if (form.is("rcp")) return vectorized_if_usual<of_f32<rcp>, float>(form, mode);
  if (form.is("sqrt")) return vectorized_if_usual<of_f32<sqrt>, float>(form, mode);
  if (form.is("rsqrt")) return vectorized_if_usual<of_f32<rsqrt>, float>(form, mode);
  if (form.is("sin")) return scalar<of_f32<sin>>(form);
  if (form.is("cos")) return scalar<of_f32<cos>>(form);
  return form.is("lg2") ? scalar<of_f32<lg2>>(form) : nullptr;
}

Handler decode_f64(Form& form, bool flushes) {
  if (form.is("rcp")) return flushes ? scalar<of_upper_f64<rcp>>(form) : nullptr;
  if (!form.is("rsqrt")) return nullptr;
  return flushes ? scalar<of_upper_f64<rsqrt>>(form) : scalar<rsqrt>(form);
}

}  // namespace

Handler decode_approximate(Form& form, Type type) {
  const FloatMode mode{.flushes = form.take("ftz")};
  form.decoder().options(mode);
  if (form.is("div") && type == Type::F32 && form.take("full"))
    return vectorized_if_usual<div_full, float>(form, mode);
  form.take("approx");
  if (form.is("ex2")) return decode_function<ex2>(form, type);
  if (form.is("tanh")) return decode_function<tanh>(form, type);
  if (type == Type::F64) return decode_f64(form, mode.flushes);
  return type == Type::F32 ? decode_f32(form, mode) : nullptr;
}

}  // namespace tilefuzz::cpu::ops
