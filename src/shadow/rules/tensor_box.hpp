// A tensor map's contents, and the bytes that one tiled copy through it touches.
#pragma once

#include <cstdint>

#include "ptx/isa/footprint.hpp"
#include "ptx/syntax/types.hpp"
#include "shadow/rules/bounds.hpp"

namespace tilefuzz::shadow {

constexpr int kMaxTensorRank = 5;
constexpr int kMaxPixelRank = kMaxTensorRank - 2;  // W, H and D
constexpr int kTensorMapBytes = 128;
// A box starts at a multiple of this, and a store clips its rows in units of it.
constexpr std::uint64_t kBoxUnitBytes = 16;

// The values of CUtensorMapDataType whose elements are smaller than a byte. In shared memory, a
// padded type leaves a gap after every 16 of them.
constexpr std::uint32_t kPacked4BitType = 13;
constexpr std::uint32_t kPadded4BitType = 14;
constexpr std::uint32_t kPadded6BitType = 15;

// The bytes that a 128-byte swizzle keeps together, by the codes of tensormap.replace.
enum class SwizzleAtom : std::uint8_t { Bytes16, Bytes32, Bytes32Flipped, Bytes64 };

// Dimension 0 is the innermost.
struct TensorMap {
  std::uint64_t base;
  std::uint64_t dimensions[kMaxTensorRank];
  std::uint64_t strides_bytes[kMaxTensorRank];  // [0] is the element size; 1 for a packed type
  std::uint32_t box[kMaxTensorRank];
  std::uint32_t element_strides[kMaxTensorRank];
  std::uint32_t rank;
  std::uint32_t data_type;         // a CUtensorMapDataType
  std::uint32_t swizzle_bytes;     // 0, 32, 64 or 128
  std::uint32_t interleave_bytes;  // 0, 16 or 32
  std::uint32_t nan_fill;
  SwizzleAtom swizzle_atom;
  // In an im2col map, the box is the channels of one pixel, and a copy moves `pixels` of them.
  ptx::TensorMode mode;
  std::uint16_t pixels;
  std::int16_t lower_corner[kMaxPixelRank];
  std::int16_t upper_corner[kMaxPixelRank];
};

inline bool is_packed(const TensorMap& map) { return map.data_type >= kPacked4BitType; }
inline bool is_padded(const TensorMap& map) { return map.data_type >= kPadded4BitType; }

// How many elements a copy moves along one dimension. The innermost ignores its element stride.
TILEFUZZ_HOST_DEVICE inline std::uint32_t box_extent(const TensorMap& map,
                                                     std::uint32_t dimension) {
  const std::uint32_t step = map.element_strides[dimension];
  if (dimension == 0 || step <= 1) return map.box[dimension];
  return (map.box[dimension] + step - 1) / step;
}

TILEFUZZ_HOST_DEVICE inline std::uint32_t box_row_bytes(const TensorMap& map) {
  return map.box[0] * static_cast<std::uint32_t>(map.strides_bytes[0]);
}

// The distance between the box's rows in shared memory; with a swizzle, each takes the full span.
TILEFUZZ_HOST_DEVICE inline std::uint32_t shared_row_bytes(const TensorMap& map) {
  const std::uint32_t row_bytes = box_row_bytes(map);
  return row_bytes < map.swizzle_bytes ? map.swizzle_bytes : row_bytes;
}

// The size of all the box's rows. It saturates, so that an absurd box never looks small.
TILEFUZZ_HOST_DEVICE inline std::uint32_t bytes_of_rows(const TensorMap& map,
                                                        std::uint32_t row_bytes) {
  constexpr std::uint64_t kLargest = 0x7ffffff0;
  std::uint64_t bytes = row_bytes;
  for (std::uint32_t d = 1; d < kMaxTensorRank; ++d) {
    if (d < map.rank) bytes *= box_extent(map, d);
  }
  return static_cast<std::uint32_t>(bytes < kLargest ? bytes : kLargest);
}

// The bytes that a copy credits to its mbarrier: the whole box, unclipped.
TILEFUZZ_HOST_DEVICE inline std::uint32_t box_bytes(const TensorMap& map) {
  return bytes_of_rows(map, box_row_bytes(map));
}

// The shared bytes that the box takes.
TILEFUZZ_HOST_DEVICE inline std::uint32_t shared_bytes(const TensorMap& map) {
  return bytes_of_rows(map, shared_row_bytes(map));
}

// The elements of a box, along one dimension, that reach global memory.
struct BoxSpan {
  std::uint32_t first;  // counted from the box's start
  std::uint32_t count;
};

// A store clips its rows in whole 16-byte units (measured on an H100), so it can pass a ragged
// edge.
TILEFUZZ_HOST_DEVICE inline BoxSpan clip_span(const TensorMap& map, std::uint32_t dimension,
                                              std::int32_t coordinate, bool is_store) {
  std::uint64_t edge = map.dimensions[dimension];
  if (dimension == 0 && is_store && map.strides_bytes[0] != 0) {
    const std::uint32_t unit = kBoxUnitBytes / static_cast<std::uint32_t>(map.strides_bytes[0]);
    edge = (edge + unit - 1) & ~std::uint64_t{unit - 1};
  }
  const std::int64_t start = coordinate;
  const std::int64_t room = static_cast<std::int64_t>(edge) - start;
  const std::int64_t box = map.box[dimension];
  if (room <= 0 || -start >= box) return {0, 0};

  auto first = static_cast<std::uint32_t>(start < 0 ? -start : 0);
  auto end = static_cast<std::uint32_t>(room < box ? room : box);
  const std::uint32_t step = map.element_strides[dimension];
  if (dimension != 0 && step > 1) {
    first = (first + step - 1) / step;
    end = (end + step - 1) / step;
  }
  return {first, end - first};
}

// The rows of global memory that one copy touches.
struct ClippedBox {
  std::uint64_t first_row;
  std::uint64_t last_row;
  std::uint64_t row_bytes;
  std::uint64_t rows;  // 0 if all is clipped
  std::uint32_t counts[kMaxTensorRank];
  std::uint64_t steps_bytes[kMaxTensorRank];
};

TILEFUZZ_HOST_DEVICE inline ClippedBox clip_box(const TensorMap& map,
                                                const std::int32_t* coordinates, bool is_store) {
  ClippedBox box{};
  box.first_row = map.base;
  box.rows = 1;
  std::uint64_t reach_bytes = 0;
  for (std::uint32_t d = 0; d < kMaxTensorRank; ++d) {
    box.counts[d] = 1;
    if (d >= map.rank) continue;
    const BoxSpan span = clip_span(map, d, coordinates[d], is_store);
    if (span.count == 0) return {};
    const std::uint64_t step = d != 0 && map.element_strides[d] > 1 ? map.element_strides[d] : 1;
    box.counts[d] = span.count;
    box.steps_bytes[d] = step * map.strides_bytes[d];
    box.first_row += (coordinates[d] + span.first * step) * map.strides_bytes[d];
    if (d == 0) continue;
    box.rows *= span.count;
    reach_bytes += (span.count - 1) * box.steps_bytes[d];
  }
  box.last_row = box.first_row + reach_bytes;
  box.row_bytes = box.counts[0] * box.steps_bytes[0];
  return box;
}

// Rows are numbered with dimension 1 counting fastest.
TILEFUZZ_HOST_DEVICE inline std::uint64_t row_address(const ClippedBox& box, std::uint32_t row) {
  std::uint64_t address = box.first_row;
  for (std::uint32_t d = 1; d < kMaxTensorRank && row != 0; ++d) {
    address += row % box.counts[d] * box.steps_bytes[d];
    row /= box.counts[d];
  }
  return address;
}

struct BoxVerdict {
  enum Problem : std::uint32_t { None, MisalignedStart, NegativeStoreCoordinate, OutOfBounds };

  Problem problem;
  // The first row at fault or, with no problem, the last row. The size is 0 if all is clipped.
  std::uint64_t address;
  std::uint64_t size_bytes;
};

// The rules on a box's coordinates, which hold even where all of it is clipped.
TILEFUZZ_HOST_DEVICE inline BoxVerdict judge_coordinates(const TensorMap& map,
                                                         const std::int32_t* coordinates,
                                                         bool is_store) {
  std::uint64_t start = map.base;
  bool negative = false;
  for (std::uint32_t d = 0; d < kMaxTensorRank; ++d) {
    if (d >= map.rank) continue;
    start += coordinates[d] * map.strides_bytes[d];
    negative = negative || coordinates[d] < 0;
  }
  if (start % kBoxUnitBytes != 0) return {BoxVerdict::MisalignedStart, start, box_row_bytes(map)};
  if (is_store && negative) return {BoxVerdict::NegativeStoreCoordinate, start, box_row_bytes(map)};
  return {BoxVerdict::None, start, 0};
}

// Judges the global side of a copy against the object that holds the map's base.
TILEFUZZ_HOST_DEVICE inline BoxVerdict judge_box(const TensorMap& map,
                                                 const std::int32_t* coordinates, bool is_store,
                                                 const Bounds& bounds) {
  const BoxVerdict start = judge_coordinates(map, coordinates, is_store);
  if (start.problem != BoxVerdict::None) return start;
  const ClippedBox box = clip_box(map, coordinates, is_store);
  if (box.rows == 0) return start;

  // No stride is negative, so the first and last rows enclose the others.
  const bool enclosed = bounds.pitch_count == 0 &&
                        contains(bounds, box.first_row, box.row_bytes, !is_store) &&
                        contains(bounds, box.last_row, box.row_bytes, !is_store);
  for (std::uint64_t row = 0; !enclosed && row < box.rows; ++row) {
    const std::uint64_t address = row_address(box, static_cast<std::uint32_t>(row));
    if (!contains(bounds, address, box.row_bytes, !is_store)) {
      return {BoxVerdict::OutOfBounds, address, box.row_bytes};
    }
  }
  return {BoxVerdict::None, box.last_row, box.row_bytes};
}

}  // namespace tilefuzz::shadow
