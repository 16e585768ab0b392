// Words that the executor's findings share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/exec/limits.hpp"

namespace tilefuzz::cpu {

std::string joined(const std::vector<std::string>& parts, std::string_view separator);
// "warp 2", "warps 0-3, 6".
std::string numbered(std::string_view noun, std::uint32_t bits);
// "block (1,0,0)".
std::string block_text(const Dim3& index);

}  // namespace tilefuzz::cpu
