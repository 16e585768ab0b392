// Quotes the source that a finding points at, so that a stored report needs no checkout.
#pragma once

#include <string>
#include <vector>

#include "finding/finding.hpp"

namespace tilefuzz::report {

// One line for each frame, without its indentation; empty where the file cannot be read.
std::vector<std::string> source_lines_of(const std::vector<Frame>& stack);

}  // namespace tilefuzz::report
