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
