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
  // The fatbin of libcudadevrt, if `ptx` must be linked with it. It points into the image.
  std::string_view device_runtime;
  bool is_debug_build = false;
  bool has_standard_calls = true;
};

// An image that cannot be guarded is not an error: the record then says why.
GuardedImage guard_image(const void* image, std::string_view arch, const GuardOptions& options);

// Makes the PTX claim the version before its own, within the major one. False if there is none. A
// driver runs the machine code of a newer toolkit, but compiles only PTX of a version that it
// knows.
bool lower_version(GuardedImage& image);

// For a module whose guards failed by a fault of tilefuzz's.
ModuleRecord failed_to_guard(std::string problem);

}  // namespace tilefuzz::gpu
