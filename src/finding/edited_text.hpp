// Files that a person may have edited, on any system, or that came from someone else.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace tilefuzz {

constexpr std::string_view kByteOrderMark = "\ufeff";
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kOpeningQuote = "\u201c";
constexpr std::string_view kClosingQuote = "\u201d";

// Also stops at the limit in a pipe or a device. `what` is the file's kind, such as "a report".
std::string read_at_most(const std::filesystem::path& file, std::uintmax_t max_bytes,
                         std::string_view what);

// From UTF-8 or marked UTF-16 to UTF-8 with no mark. Throws std::runtime_error if it is no text.
std::string decoded_text(std::string_view bytes);

}  // namespace tilefuzz
