// What separates the cells and points that show a fault from those that do not, in words.
#pragma once

#include <string>
#include <vector>

#include "build/variant.hpp"
#include "search/config.hpp"

namespace tilefuzz::report {

// "only unoptimized builds (O0 and G), on sm_86 and later". It speaks only of these cells.
std::string cells_pattern(const std::vector<build::Variant>& failing,
                          const std::vector<build::Variant>& passing);

// "only at BN=16 and WARPS=4,8". All configurations have the same axes.
std::string points_pattern(const std::vector<search::Config>& failing,
                           const std::vector<search::Config>& passing);

}  // namespace tilefuzz::report
