#include "finding/json_line.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace tilefuzz {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

// Each byte travels as the character that has its number.
std::string widened(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return text;
}

std::string narrowed(std::string_view text) {
  std::string bytes;
  unsigned high_bits = 0;
  for (const unsigned char byte : text) {
    if (byte >= 0xc0) {
      high_bits = byte << 6;
    } else {
      bytes += static_cast<char>(byte | std::exchange(high_bits, 0));
    }
  }
  return bytes;
}

void respell_strings(Json& json, std::string (*respell)(std::string_view)) {
  if (auto* text = json.get_ptr<std::string*>(); text != nullptr && !is_ascii(*text)) {
    *text = respell(*text);
  }
  if (!json.is_structured()) return;
  for (Json& member : json) respell_strings(member, respell);
  auto* members = json.get_ptr<Json::object_t*>();
  if (members == nullptr) return;
  if (std::ranges::all_of(*members, [](auto& member) { return is_ascii(member.first); })) return;
  Json::object_t renamed;
  for (auto& [key, value] : *members) renamed.emplace_back(respell(key), std::move(value));
  json = std::move(renamed);
}

}  // namespace

std::string to_line(Json json) {
  respell_strings(json, widened);
  return json.dump();
}

Json from_line(std::string_view line) {
  Json json = Json::parse(line, nullptr, /*allow_exceptions=*/false);
  if (!is_ascii(line)) respell_strings(json, narrowed);
  return json;
}

}  // namespace tilefuzz
