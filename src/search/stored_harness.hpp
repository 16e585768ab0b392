// Where the harness that a stored case names is now.
#pragma once

#include <filesystem>
#include <optional>

#include "search/stored_case.hpp"

namespace tilefuzz::search {

// The case may be a stranger's, so it can name only a file that was written as a harness.
std::optional<std::filesystem::path> stored_harness(const StoredCase& stored,
                                                    const std::filesystem::path& stored_in);

}  // namespace tilefuzz::search
