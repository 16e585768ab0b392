// Reads back what --json wrote. Fields that it does not know are ignored.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "report/report.hpp"

namespace tilefuzz::report {

constexpr std::uintmax_t kMaxReportBytes = std::uintmax_t{1} << 30;

// Both throw std::runtime_error that says what is wrong. The second names the file.
Report parse_report(std::string_view bytes);
Report read_report(const std::filesystem::path& file);

}  // namespace tilefuzz::report
