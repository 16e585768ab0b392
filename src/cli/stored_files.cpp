#include "cli/stored_files.hpp"

#include <fmt/core.h>

namespace tilefuzz::cli {

std::vector<StoredFile> read_stored_files(const std::vector<std::string>& names) {
  std::vector<StoredFile> files;
  for (const std::filesystem::path name : names) {
    const std::vector<std::filesystem::path> paths =
        is_directory(name) ? search::stored_cases_in(name) : std::vector{name};
    if (paths.empty()) {
      throw std::runtime_error(fmt::format("{} holds no .json files", name.string()));
    }
    for (const auto& path : paths) files.push_back({path, search::read_stored_case(path)});
  }
  return files;
}

}  // namespace tilefuzz::cli
