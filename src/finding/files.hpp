// Reading and writing the files that tilefuzz stores. Errors name the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tilefuzz {

std::string read_file(const std::filesystem::path& path);

// The file is whole or absent, whenever the process dies. Missing folders are made.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace tilefuzz
