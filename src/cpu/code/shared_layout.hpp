// Where a kernel's shared variables lie. They are spread out, so that an access with no known
// origin that leaves one of them lands in none.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/code/reach.hpp"

namespace tilefuzz::cpu {

struct SharedLayout {
  // In rising order. The last one is the dynamic window, which each launch copies and sizes.
  std::vector<shadow::Object> objects;
  std::unordered_map<const ptx::Variable*, std::size_t> index_of;
  std::uint32_t static_bytes = 0;  // as a GPU would pack them
};

SharedLayout lay_out_shared(const Reach& reach);

}  // namespace tilefuzz::cpu
