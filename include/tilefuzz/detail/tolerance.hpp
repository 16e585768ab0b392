// When an element is close enough to its reference: for the worker, and for exported programs.
#pragma once

#include <algorithm>
#include <cmath>

#include "tilefuzz/detail/abi.hpp"

namespace tilefuzz::detail {

struct Tolerance {
  double absolute = 0;
  double relative = 0;

  bool accepts(double got, double expected) const {
    if (got == expected || (std::isnan(got) && std::isnan(expected))) return true;
    return std::isfinite(expected) &&
           std::abs(got - expected) <= absolute + relative * std::abs(expected);
  }
};

// A few rounding steps of the coarsest type of each size.
inline double default_tolerance(const ElementType& type) {
  if (type.type_class != ElementType::Real) return 0;
  switch (type.size_bytes) {
    case 1:
      return 0.25;
    case 2:
      return 2e-2;
    case 4:
      return 1e-4;
    default:
      return 1e-9;
  }
}

inline Tolerance tolerance_of(const Comparison& comparison, const ElementType& type) {
  if (comparison.exact) return {};
  if (comparison.absolute_tolerance < 0 && comparison.relative_tolerance < 0) {
    return {default_tolerance(type), default_tolerance(type)};
  }
  return {std::max(comparison.absolute_tolerance, 0.0),
          std::max(comparison.relative_tolerance, 0.0)};
}

}  // namespace tilefuzz::detail
