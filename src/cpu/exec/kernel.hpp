// A kernel of a loaded module, with the code that its launches have reached so far.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "cpu/exec/loaded_module.hpp"
#include "cpu/exec/machine.hpp"
#include "cpu/exec/origins.hpp"
#include "cpu/exec/routine.hpp"
#include "cpu/exec/shared_layout.hpp"

namespace tilefuzz::cpu {

class Kernel {
 public:
  Kernel(LoadedModule& owner, FunctionId function);

  // Decodes the function on first use. Shared addresses differ by kernel, so each has its own code.
  Routine& routine(FunctionId function);
  Routine& entry() { return routine(id); }

  LoadedModule& module;
  const FunctionId id;
  SharedLayout shared;
  std::vector<shadow::Object> parameters;
  KernelAttributes attributes;
  Origins origins;

  // Variables whose address the code masks or tests: it may rely on more than their declaration.
  std::unordered_set<const shadow::Object*> inspected;
  std::uint64_t uncounted_fallback_sites = 0;

 private:
  std::vector<std::unique_ptr<Routine>> routines_;
};

}  // namespace tilefuzz::cpu
