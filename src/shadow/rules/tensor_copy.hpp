// A tensor copy of any mode and element type, as boxes of a tiled map (PTX ISA 5.5). The rules of
// tensor_box.hpp then apply to each. Only the cpu device uses this.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "shadow/rules/tensor_box.hpp"

namespace tilefuzz::shadow {

using Coordinates = std::array<std::int32_t, kMaxTensorRank>;

// What an instruction says of a copy, beside its map.
struct CopyOperands {
  ptx::TensorMode mode = ptx::TensorMode::Tile;
  Coordinates coordinates{};
  // Of im2col, by dimension. The wide modes have the halo and then the offset in W.
  std::array<std::uint16_t, kMaxPixelRank> offsets{};

  std::uint16_t halo() const { return ptx::is_wide(mode) ? offsets[0] : 0; }
};

// Shared memory gives each 16 values of a padded type this many bytes.
constexpr std::uint32_t kPaddedGroupBytes = 16;

// The bytes that this many elements take in global memory.
std::int64_t tensor_bytes_of(const TensorMap& map, std::int64_t elements);

// The box that the copy makes in shared memory, gaps included. For a packed type, dimension 0
// counts bytes.
TensorMap tile_of(const TensorMap& map, const CopyOperands& operands);

// The bytes that a load credits to its mbarrier, which leave out the gaps.
std::uint32_t credited_bytes(const TensorMap& map, const CopyOperands& operands);

// Calls `visit` for boxes whose rows, in this order, are those of the tile. For a packed type,
// dimension 0 counts bytes.
void for_each_box(const TensorMap& map, const CopyOperands& operands,
                  const std::function<void(const TensorMap&, const Coordinates&)>& visit);

// The pixels along W, H or D from which an im2col copy takes its offsets.
struct PixelRange {
  std::int64_t first;
  std::int64_t last;
};
PixelRange bounding_range(const TensorMap& map, std::uint32_t dimension);

}  // namespace tilefuzz::shadow
