// Which GPUs can run code for a target, and which instructions a target has (PTX ISA 11.1.2).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ptx/syntax/module.hpp"

namespace tilefuzz::ptx {

struct Arch {
  std::uint32_t sm = 0;
  std::string_view suffix;  // "a": for this GPU alone. "f": for its family.

  // "90a".
  std::string name() const;
  bool is_in_family_of(const Arch& other) const { return sm / 10 == other.sm / 10; }
  // Whether PTX for this target can be compiled for the GPU.
  bool runs_on(const Arch& gpu) const;
  // Whether this target has all the instructions of the other.
  bool includes(const Arch& other) const;
};

// From "sm_90a", into which the result points.
Arch arch_named(std::string_view name);

struct Refusal {
  std::string reason;
  std::string remedy;
};

// Why the driver of such a GPU would not compile the module. It knows the instructions that tell
// the archs apart, and not every form of them, so a module that passes may still be refused.
std::optional<Refusal> refusal_of(const Module& module, const Arch& gpu);

}  // namespace tilefuzz::ptx
