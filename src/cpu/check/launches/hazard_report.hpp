// Words a race between two operations, or between an operation and the host.
#pragma once

#include <cstdint>

#include "cpu/check/launches/open_accesses.hpp"
#include "finding/finding.hpp"
#include "shadow/rules/object.hpp"

namespace tilefuzz::cpu::launches {

// What the cure needs to know, beyond the two accesses.
struct HazardContext {
  bool is_dependency_only_overlapped = false;  // the later one's wait would have ordered them
  const Operation* event = nullptr;            // that was recorded after the earlier one
  bool uses_pytorch = false;
};

Finding finding_of(const Hazard& hazard, const Operation& later, const shadow::Object& object,
                   const HazardContext& context);

// The host has touched bytes that an operation still uses.
struct HostTouch {
  std::uint64_t address = 0;
  bool writes = false;
  bool is_exact =
      false;  // or else it was noticed later, by a change in the bytes from `address` on
  std::vector<Frame> stack;
  bool uses_pytorch = false;
};

Finding finding_of(const HostTouch& touch, const Layer& earlier, const shadow::Object& object);

}  // namespace tilefuzz::cpu::launches
