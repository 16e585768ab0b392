// One call of a routine, shared by all lanes of a warp that came to it by the same calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <vector>

#include "cpu/exec/routine.hpp"
#include "cpu/exec/storage.hpp"
#include "finding/finding.hpp"

namespace tilefuzz::cpu {

// Made by alloca. Its base is a local address.
struct StackAllocation {
  shadow::Object object;
  std::vector<std::byte> bytes;  // lane by lane
};

struct Activation {
  // Lays out fresh registers and frames. `from` and `by` are null for a kernel.
  void start(const Routine& code, Activation* from, const Op* by);

  // Where one lane's copy of an argument, a result or a parameter lies.
  std::byte* bytes_of(const CallValue& value, int lane) const;

  const Routine* routine = nullptr;
  Activation* caller = nullptr;
  const Op* call = nullptr;  // in the caller
  std::uint32_t depth = 0;
  LaneMask lanes = 0;  // that have not returned or exited
  std::vector<Activation*> callees;

  std::byte* registers = nullptr;
  std::byte* frames = nullptr;  // Routine::frame_bytes for each lane
  std::uint32_t frame_address = 0;
  std::uint32_t stack_top = 0;
  std::uint32_t stack_bytes = 0;  // of one thread's called frames, with this one
  std::list<StackAllocation> allocations;
  Storage storage;
};

// Copies arguments into parameters, or results back.
void pass_values(const Activation& to, const std::vector<CallValue>& places, const Activation& from,
                 const std::vector<CallValue>& values, LaneMask lanes);

// The source lines of `site`, then those of the calls that led to it.
std::vector<Frame> source_stack_of(const ptx::Module& module, const Activation& activation,
                                   const Site& site);

}  // namespace tilefuzz::cpu
