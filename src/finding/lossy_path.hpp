// A path need not be UTF-8. For its odd bytes nvcc writes '?', and JSON a replacement character.
#pragma once

#include <filesystem>

namespace tilefuzz {

// Looks up each such name in its folder. A name that fits no file stays as it is.
std::filesystem::path with_true_bytes(const std::filesystem::path& lossy);

}  // namespace tilefuzz
