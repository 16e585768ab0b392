// A kernel that tilefuzz could not run at all. A program that then fails is not to blame.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "finding/finding.hpp"

namespace tilefuzz::shadow {

inline constexpr std::string_view kDidNotRun = ", so it did not run";

inline Unchecked unrun_kernel(const std::string& readable_name, std::string why,
                              std::string remedy) {
  return {"kernel " + readable_name, std::move(why.append(kDidNotRun)), std::move(remedy)};
}

inline bool did_not_run(const Unchecked& item) { return item.reason.ends_with(kDidNotRun); }

}  // namespace tilefuzz::shadow
