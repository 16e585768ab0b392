#include <algorithm>
#include <cstdint>
#include <vector>

#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {
namespace {

// The widest access to each space, short of a tensor copy's.
constexpr std::uint32_t kFrameAlignment = 32;
constexpr std::uint32_t kStaticAlignment = 16;

void raise(std::vector<ptx::Variable>& variables) {
  for (ptx::Variable& variable : variables) {
    if (variable.name.starts_with("tilefuzz_")) continue;
    if (variable.space == ptx::Space::Local) {
      variable.alignment = std::max(variable.alignment, kFrameAlignment);
    } else if (variable.space == ptx::Space::Shared || variable.space == ptx::Space::Global) {
      variable.alignment = std::max(variable.alignment, kStaticAlignment);
    }
  }
}

}  // namespace

void raise_alignments(ptx::Module& module) {
  raise(module.variables);
  for (ptx::Function& function : module.functions) raise(function.variables);
}

}  // namespace tilefuzz::gpu
