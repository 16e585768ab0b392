#include "cpu/ops/float_rules.hpp"

#include <cfenv>

namespace tilefuzz::cpu::ops {
namespace {

// The arithmetic sits behind a pointer, so the compiler cannot move it across the mode changes.
void run_with_rounding(Warp& warp, const Op& op, LaneMask lanes) {
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const auto mode = op.options<FloatMode>();
  std::fesetround(kModes[static_cast<std::size_t>(mode.rounding)]);
  mode.rounded(warp, op, lanes);
  std::fesetround(FE_TONEAREST);
}

}  // namespace

Rounding take_rounding(Form& form) {
  return form.take_as<Rounding>({"rn", "rz", "rm", "rp"}).value_or(Rounding::NearestEven);
}

FloatMode take_float_mode(Form& form) {
  FloatMode mode{.rounding = take_rounding(form),
                 .flushes = form.take("ftz"),
                 .saturates = form.take("sat"),
                 .rectifies = form.take("relu")};
  if (form.is("min") || form.is("max")) {
    mode.propagates_nan = form.take("NaN");
    mode.xors_sign = form.take("xorsign") && form.take("abs");
  }
  return mode;
}

Handler with_rounding(Form& form, FloatMode mode, Handler handler) {
  mode.rounded = handler;
  form.decoder().options(mode);
  return handler == nullptr || mode.rounding == Rounding::NearestEven ? handler : run_with_rounding;
}

}  // namespace tilefuzz::cpu::ops
