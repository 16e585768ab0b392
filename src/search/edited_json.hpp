// Parses JSON as people and their editors leave it: with comments, trailing commas, no-break spaces
// and curly quotes, in UTF-8 or UTF-16.
#pragma once

#include <cstddef>
#include <string_view>

#include "finding/json.hpp"

namespace tilefuzz::search {

constexpr std::size_t kMaxJsonNesting = 32;
constexpr std::size_t kMaxJsonMembers = 16384;  // of one object

// Throws std::runtime_error that says what is wrong, also for a key that has two values.
Json parse_json(std::string_view bytes);

}  // namespace tilefuzz::search
