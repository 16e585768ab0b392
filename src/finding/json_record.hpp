// JSON from one process of tilefuzz to another: a length, and then MessagePack. Unlike JSON's text,
// that keeps the bytes of a path that is not UTF-8.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "finding/json.hpp"

namespace tilefuzz {

std::string to_record(const Json& json);

// Removes the first record from `bytes`. Nothing if that is cut short, and a value that
// `is_discarded` if it is damaged.
std::optional<Json> take_record(std::string_view& bytes);

// The objects in a file, up to one that a process did not finish writing. A file that is absent or
// cannot be read has none.
std::vector<Json> read_records(const std::filesystem::path& file);

}  // namespace tilefuzz
