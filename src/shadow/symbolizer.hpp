// From a host address to source lines, by libbacktrace. Safe to use from any thread.
#pragma once

#include <string>
#include <vector>

namespace tilefuzz::shadow {

struct HostFrame {
  std::string symbol;    // as the linker spells it
  std::string function;  // readable
  std::string file;
  int line = 0;  // 0 without debug information
};

// The path of the program or library that holds the address; empty if none does.
std::string binary_at(void* address);

// The frames at a return address, the innermost inlined one first. There is at least one. Only the
// binary that holds the address is read, and only once.
std::vector<HostFrame> frames_at(void* return_address);

}  // namespace tilefuzz::shadow
