// A path need not be UTF-8. For its odd bytes nvcc writes '?', and JSON a replacement character.
#pragma once

#include <filesystem>

namespace tilefuzz {

// The file that fits such a path, or else the path as it is.
std::filesystem::path with_true_bytes(const std::filesystem::path& lossy);

}  // namespace tilefuzz
