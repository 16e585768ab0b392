// The spaces that a finding can lie in: those that PTX names, and tensor memory.
#pragma once

#include <optional>
#include <string_view>

#include "ptx/syntax/types.hpp"

namespace tilefuzz {

inline std::optional<ptx::Space> finding_space_named(std::string_view name) {
  return name == ptx::name_of(ptx::Space::Tensor) ? ptx::Space::Tensor : ptx::space_named(name);
}

}  // namespace tilefuzz
