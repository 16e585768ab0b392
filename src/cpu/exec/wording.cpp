#include "cpu/exec/wording.hpp"

#include <fmt/core.h>

#include <bit>

namespace tilefuzz::cpu {

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

std::string numbered(std::string_view noun, std::uint32_t bits) {
  std::vector<std::string> runs;
  for (std::uint64_t rest = bits; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int end = first + std::countr_one(rest >> first);
    runs.push_back(end == first + 1 ? std::to_string(first) : fmt::format("{}-{}", first, end - 1));
    rest = rest >> end << end;
  }
  return fmt::format("{}{} {}", noun, std::has_single_bit(bits) ? "" : "s", joined(runs, ", "));
}

std::string block_text(const Dim3& index) {
  return fmt::format("block ({},{},{})", index[0], index[1], index[2]);
}

}  // namespace tilefuzz::cpu
