// A finding as a person reads it.
#pragma once

#include <string>

#include "report/report.hpp"

namespace tilefuzz::report {

// "out-of-bounds shared read, 16 bytes, in dot<32, 16, 4>".
std::string headline_of(const Finding& finding);
// "dot.cu:41".
std::string place_of(const Frame& frame);

// Several lines, each ending in a newline.
std::string text_of(const Entry& entry);

}  // namespace tilefuzz::report
