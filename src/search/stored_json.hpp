// Reads the JSON that crash files and reports have in common. It may have been edited by hand, so
// each function throws a std::runtime_error that says what is wrong.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

#include "search/stored_case.hpp"

namespace tilefuzz::search {

Json parse_json(const std::string& text);

// The library's message without its "[json.exception...]" prefix.
std::string_view cause_of(const Json::exception& error);

// Reads an optional field, and names it if it is damaged.
template <class T>
T field(const Json& json, const char* key) {
  if (!json.contains(key) || json[key].is_null()) return {};
  try {
    return json[key].get<T>();
  } catch (const Json::exception& error) {
    throw std::runtime_error(fmt::format("\"{}\" is damaged: {}", key, cause_of(error)));
  }
}

Value value_from(const std::string& axis, const Json& json);
Config config_from(const Json& json);
Diagnosis diagnosis_from(const Json& json);

}  // namespace tilefuzz::search
