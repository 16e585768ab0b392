// A finding as a person reads it.
#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"

namespace tilefuzz::report {

// "out-of-bounds shared read, 16 bytes, in dot<32, 16, 4>".
std::string headline_of(const Finding& finding);
// "dot.cu:41".
std::string place_of(const Frame& frame);
// "smallest: BN=16", "passes: BN=32" and "irrelevant: m, k", as far as they are known.
std::vector<std::string> configuration_lines(const Entry& entry);
// Safe to paste into a shell.
std::string replay_command(const Entry& entry);

// Several lines, each ending in a newline.
std::string text_of(const Entry& entry);

}  // namespace tilefuzz::report
