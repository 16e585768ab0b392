// PTX to guarded PTX. docs/gpu-guards.md describes the passes.
#pragma once

#include "gpu/instrument/site_table.hpp"
#include "ptx/module.hpp"

namespace tilefuzz::gpu {

// The .global variable through which a module's guards find the channel. Its address must go to
// Channel::attach before any kernel of the module is launched.
inline constexpr const char* kLinkVariable = "tilefuzz_link";

struct GuardOptions {
  bool coverage = false;
  // Calls to the runtime follow the standard convention, which always compiles. The one that ptxas
  // makes up otherwise leaves the caller's registers and its wgmma pipeline alone.
  bool standard_calls = true;
};

struct GuardedModule {
  ptx::Module module;
  SiteTable sites;
};

// Kernels and variables keep their names and signatures. The result holds no run-time address, so
// the driver's JIT cache works for it. `module` must be a whole program, because device functions
// gain a parameter.
[[nodiscard]] GuardedModule guard_module(ptx::Module module, const GuardOptions& options);

}  // namespace tilefuzz::gpu
