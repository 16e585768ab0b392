// From what a program hands to CUDA to the guarded PTX that is loaded in its place.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/instrument/guard_module.hpp"

namespace tilefuzz::gpu {

// What is kept about a module while it is loaded.
struct ModuleRecord {
  std::shared_ptr<const SiteTable> sites;  // null for a module that runs as it was built
  std::string problem;                     // without `sites`: why
  std::string remedy;

  // With `sites`: the PTX without guards, and the variables of the program's own that it uses.
  std::string plain_ptx;
  std::vector<std::string> variables;
  // It recurses or calls through pointers, so the compiler cannot size its stack.
  bool has_unbounded_stack = false;
};

struct GuardedImage {
  ModuleRecord record;
  std::string ptx;  // empty without `record.sites`
  bool is_debug_build = false;
  bool has_standard_calls = true;
};

// An image that cannot be guarded is not an error: the record then says why.
GuardedImage guard_image(const void* image, std::string_view arch, const GuardOptions& options);

// For a module whose guards failed by a fault of tilefuzz's.
ModuleRecord failed_to_guard(std::string problem);

}  // namespace tilefuzz::gpu
