// Sizes that the environment sets.
#pragma once

#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace tilefuzz::build {

// The variable counts MiB. Throws std::runtime_error if it is set to anything but a number.
inline std::optional<std::uint64_t> bytes_set_by(const char* variable) {
  const char* setting = std::getenv(variable);
  if (setting == nullptr || *setting == '\0') return std::nullopt;
  const std::string_view text = setting;
  std::uint32_t size_mib = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size_mib);
  if (error != std::errc() || end != text.end()) {
    throw std::runtime_error(
        fmt::format("{} must be a whole number of MiB, not '{}'", variable, text));
  }
  return std::uint64_t{size_mib} << 20;
}

}  // namespace tilefuzz::build
