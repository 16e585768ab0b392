#include "gpu/instrument/guard_module.hpp"

#include <utility>

#include "gpu/instrument/passes/passes.hpp"

namespace tilefuzz::gpu {

GuardedModule guard_module(ptx::Module module, const GuardOptions& options) {
  Catalog catalog;
  drop_unreachable_functions(module);
  hoist_static_variables(module);
  guard_accesses(module, options, catalog);
  record_traps(module, catalog);
  poll_in_loops(module, catalog);
  summarize_kernels(module, catalog);
  pass_scopes(module, catalog);
  limit_registers(module);
  link_runtime(module, catalog);
  raise_alignments(module);
  detach_locations(module, catalog);
  return {std::move(module), std::move(catalog.table())};
}

}  // namespace tilefuzz::gpu
