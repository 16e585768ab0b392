// What a kernel, and every function that it can reach, makes use of.
#pragma once

#include <vector>

#include "cpu/code/loaded_module.hpp"

namespace tilefuzz::cpu {

struct Reach {
  std::vector<const ptx::Variable*> variables;  // the shared ones
  bool uses_reserved = false;                   // shared memory
  bool cancels_clusters = false;
};

Reach reach_of(const LoadedModule& module, FunctionId kernel);

}  // namespace tilefuzz::cpu
