#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {
namespace {

// A kernel can name its own shared variables where they are.
bool must_move(const ptx::Variable& variable, const ptx::Function& function) {
  if (variable.space == ptx::Space::Shared) return !function.is_kernel;
  return variable.space == ptx::Space::Global || variable.space == ptx::Space::Const;
}

bool is_taken(const std::string& name, const ptx::Module& module, const ptx::Function& owner) {
  if (module.variable(name) != nullptr) return true;
  for (const ptx::Function& function : module.functions) {
    if (&function != &owner && module.variable(name, &function) != nullptr) return true;
  }
  return false;
}

void hoist(ptx::Variable variable, ptx::Function& owner, ptx::Module& module) {
  const std::string old_name = variable.name;
  for (int suffix = 1; is_taken(variable.name, module, owner); ++suffix) {
    variable.name = fmt::format("{}_{}", old_name, suffix);
  }
  ptx::for_each_symbol(owner, [&](std::string& name) {
    if (name == old_name) name = variable.name;
  });
  module.variables.push_back(std::move(variable));
}

}  // namespace

void hoist_static_variables(ptx::Module& module) {
  for (ptx::Function& function : module.functions) {
    for (ptx::Variable& variable : std::exchange(function.variables, {})) {
      if (must_move(variable, function)) {
        hoist(std::move(variable), function, module);
        function.name_index = {};
      } else {
        function.variables.push_back(std::move(variable));
      }
    }
  }
}

}  // namespace tilefuzz::gpu
