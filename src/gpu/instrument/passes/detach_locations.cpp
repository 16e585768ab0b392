#include <utility>

#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {

void detach_locations(ptx::Module& module, Catalog& catalog) {
  ptx::Module& source = catalog.table().source;
  source.files = std::exchange(module.files, {});
  source.locations = std::exchange(module.locations, {ptx::Location{}});
  for (ptx::Function& function : module.functions) {
    for (ptx::Statement& statement : function.body) {
      if (auto* instruction = std::get_if<ptx::Instruction>(&statement)) instruction->location = 0;
    }
  }
}

}  // namespace tilefuzz::gpu
