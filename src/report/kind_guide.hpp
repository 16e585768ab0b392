// What each kind of finding means, for readers who meet it in a report and not in the manual.
#pragma once

#include <string_view>

#include "finding/finding.hpp"

namespace tilefuzz::report {

struct KindGuide {
  std::string_view meaning;
  std::string_view advice;
};

KindGuide guide_to(Kind kind);

}  // namespace tilefuzz::report
