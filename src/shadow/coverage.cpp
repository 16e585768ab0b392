#include "shadow/coverage.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <string>

namespace tilefuzz::shadow {

std::uint64_t site_key(std::string_view function, std::uint32_t line, std::string_view spelling,
                       int operand) {
  const std::string site = fmt::format("{} {} {} {}", function, line, spelling, operand);
  return XXH3_64bits(site.data(), site.size());
}

}  // namespace tilefuzz::shadow
