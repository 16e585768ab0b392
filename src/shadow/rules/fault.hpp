// From a refused access to a Finding. Both devices come through here, so they say the same thing.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "finding/finding.hpp"
#include "ptx/isa/footprint.hpp"
#include "shadow/rules/access_rules.hpp"
#include "shadow/rules/object.hpp"
#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::shadow {

// Where one lane's access starts, within the fault's space.
struct LaneAccess {
  int lane = 0;
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;
};

struct AccessFault {
  Rule rule = Rule::Bounds;
  ptx::Footprint footprint;
  std::string instruction;  // its spelling
  std::string kernel;       // readable
  std::vector<Frame> stack;
  Threads threads;
  std::uint64_t count = 1;

  // Of the lowest lane at fault in the first warp.
  ptx::Space space = ptx::Space::Global;  // where the address leads; never Generic
  std::uint64_t address = 0;              // within `space`
  // Under the two size rules, the size or the wmma stride that broke them.
  std::uint64_t size_bytes = 0;

  std::optional<Object> object;     // its origin or, with no origin, the nearest in that space
  bool has_origin = true;           // false where `object` is only the nearest
  std::optional<Object> landed_in;  // another object that holds the address
  std::optional<TensorMap> map;
  std::array<std::int32_t, kMaxTensorRank> coordinates{};
  std::string problem;  // the message, under the rules of tensor_map_use.hpp

  // For the picture of the fault: the first warp's lanes, innocent ones too, as far as the device
  // saw them. A matrix or a box needs only one.
  std::vector<LaneAccess> lane_accesses;
  std::uint64_t line_stride_bytes = 0;  // of a wmma matrix
};

Finding describe(const AccessFault& fault);

}  // namespace tilefuzz::shadow
