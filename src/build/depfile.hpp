// Reads the make rule in which a compiler lists the files that it read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilefuzz::build {

std::vector<std::string> prerequisites_in(std::string_view rule);

}  // namespace tilefuzz::build
