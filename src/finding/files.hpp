// Reading and writing the files that tilefuzz stores. Errors name the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilefuzz {

std::string read_file(const std::filesystem::path& path);

// Also stops at the limit in a pipe or a device. `what` is the file's kind, such as "a report".
std::string read_at_most(const std::filesystem::path& path, std::uintmax_t max_bytes,
                         std::string_view what);

// The file is whole or absent, whenever the process dies. Missing folders are made.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace tilefuzz
