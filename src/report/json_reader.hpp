// Reads back what --json wrote. Fields that it does not know are ignored.
#pragma once

#include <cstdint>
#include <filesystem>

#include "report/report.hpp"

namespace tilefuzz::report {

constexpr std::uintmax_t kMaxReportBytes = std::uintmax_t{1} << 30;

// Throws std::runtime_error that names the file and what is wrong with it.
Report read_report(const std::filesystem::path& file);

}  // namespace tilefuzz::report
