// The crash files and corpus entries that a command line names.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/stored_case.hpp"

namespace tilefuzz::cli {

struct StoredFile {
  std::filesystem::path path;
  search::StoredCase stored;
};

// Each name is a file, or a folder of them. Throws std::runtime_error for the first that is
// damaged.
std::vector<StoredFile> read_stored_files(const std::vector<std::string>& names);

}  // namespace tilefuzz::cli
