// What the fuzzers share. A parser may refuse its input with std::runtime_error. Any other
// exception, a sanitizer's report, a hang and a failed `require` are faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace tilefuzz::parsers {

// Each fuzzer defines this.
void try_input(std::string_view input);

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "ERROR: it is not true that %s\n", property);
  std::abort();
}

template <class Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace tilefuzz::parsers

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer is one source.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tilefuzz::parsers::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
