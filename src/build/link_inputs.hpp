// What not every toolkit has for the linker: wheels hold no stub of the driver, and no library
// under a name without a version.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "build/toolkit.hpp"

namespace tilefuzz::build {

// Writes driver.s, and a link libNAME.so for each of the libraries that the toolkit has.
void write_link_inputs(const std::vector<std::string>& libraries, const Toolkit& toolkit,
                       const std::filesystem::path& scratch);

}  // namespace tilefuzz::build
