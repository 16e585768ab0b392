// From an instruction to the source lines that a person wrote.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.hpp"

namespace tilefuzz::ptx {

struct SourceFrame {
  std::string file;
  int line = 0;
  std::string function;  // as `readable_name` gives it

  bool operator==(const SourceFrame&) const = default;
};

// The instruction's own line first, then each line it was inlined into, up to `function`.
std::vector<SourceFrame> source_stack(const Module& module, const Function& function,
                                      LocationId location);

// A symbol demangled and cut to what a person can read: "dot<32, 16, 4>" for a function, and
// "tile" for a variable declared inside one.
std::string readable_name(std::string_view symbol);

}  // namespace tilefuzz::ptx
