// A tiled tensor map's contents, and the bytes that one copy through it touches.
#pragma once

#include <cstdint>

#include "ptx/host_device.hpp"
#include "shadow/bounds.hpp"

namespace tilefuzz::shadow {

constexpr int kMaxTensorRank = 5;
constexpr int kTensorMapBytes = 128;

// Dimension 0 is the innermost.
struct TensorMap {
  std::uint64_t base;
  std::uint64_t dimensions[kMaxTensorRank];
  std::uint64_t strides_bytes[kMaxTensorRank];  // [0] is the element size
  std::uint32_t box[kMaxTensorRank];
  std::uint32_t element_strides[kMaxTensorRank];
  std::uint32_t rank;
  std::uint32_t data_type;         // a CUtensorMapDataType
  std::uint32_t swizzle_bytes;     // 0, 32, 64 or 128
  std::uint32_t interleave_bytes;  // 0, 16 or 32
  std::uint32_t nan_fill;
};

// The bytes that a copy credits to its mbarrier: the whole box, unclipped.
TILEFUZZ_HOST_DEVICE inline std::uint32_t box_bytes(const TensorMap& map);

// The shared bytes that the box takes; with a swizzle, each row takes the full span.
TILEFUZZ_HOST_DEVICE inline std::uint32_t shared_bytes(const TensorMap& map);

struct BoxVerdict {
  enum Problem : std::uint32_t { None, MisalignedStart, NegativeStoreCoordinate, OutOfBounds };

  Problem problem;
  // The first row at fault or, with no problem, the last row. The size is 0 if all is clipped.
  std::uint64_t address;
  std::uint64_t size_bytes;
};

// Judges the global side of a copy against the object that holds the map's base.
TILEFUZZ_HOST_DEVICE inline BoxVerdict judge_box(const TensorMap& map,
                                                 const std::int32_t* coordinates, bool is_store,
                                                 const Bounds& bounds);

}  // namespace tilefuzz::shadow
