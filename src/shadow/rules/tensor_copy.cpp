#include "shadow/rules/tensor_copy.hpp"

#include <algorithm>
#include <limits>

namespace tilefuzz::shadow {
namespace {

using ptx::TensorMode;
using VisitBox = std::function<void(const TensorMap&, const Coordinates&)>;

constexpr std::uint32_t kGatheredRows = 4;
constexpr std::uint32_t kWidePixels = 128;

std::uint32_t pixels_of(const TensorMap& map, const CopyOperands& operands) {
  if (operands.mode != TensorMode::Im2colWide128) return map.pixels + operands.halo();
  return kWidePixels + kWidePixels / 32 * operands.halo();
}

std::int32_t as_coordinate(std::int64_t position) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(position, Limits::min(), Limits::max()));
}

// The copy walks the bounding box with W counting fastest, and then goes on to the next image. Each
// run along W is one box. In the wide modes, the bounding box is one pixel high and deep.
void for_each_pixel_run(TensorMap run, const CopyOperands& operands, const VisitBox& visit) {
  const bool is_wide = ptx::is_wide(operands.mode);
  const std::uint32_t image = run.rank - 1;
  const std::uint32_t last_walked = is_wide ? 1 : image - 1;
  std::array<std::int64_t, kMaxTensorRank> position{};
  std::ranges::copy(operands.coordinates, position.begin());
  std::array<std::int64_t, kMaxTensorRank> offsets{};
  std::copy_n(operands.offsets.begin() + (is_wide ? 1 : 0), last_walked, offsets.begin() + 1);

  const std::uint32_t step = run.element_strides[1];
  for (std::int64_t left = pixels_of(run, operands); left > 0;) {
    const std::int64_t count =
        std::clamp<std::int64_t>((bounding_range(run, 1).last - position[1]) / step + 1, 1, left);
    run.box[1] = static_cast<std::uint32_t>(count - 1) * step + 1;
    Coordinates start{};
    for (std::uint32_t d = 0; d < run.rank; ++d) start[d] = as_coordinate(position[d] + offsets[d]);
    visit(run, start);
    left -= count;

    position[1] = bounding_range(run, 1).first;
    std::uint32_t d = 2;
    for (; d <= last_walked; ++d) {
      position[d] += run.element_strides[d];
      if (position[d] <= bounding_range(run, d).last) break;
      position[d] = bounding_range(run, d).first;
    }
    if (d > last_walked) position[image] += run.element_strides[image];
  }
}

void for_each_whole_byte_box(const TensorMap& map, const CopyOperands& operands,
                             const VisitBox& visit) {
  const Coordinates& coordinates = operands.coordinates;
  if (operands.mode == TensorMode::Tile) return visit(map, coordinates);
  if (operands.mode != TensorMode::FourRows) return for_each_pixel_run(map, operands, visit);
  for (std::uint32_t row = 1; row <= kGatheredRows; ++row) {
    visit(map, {coordinates[0], coordinates[row]});
  }
}

}  // namespace

std::int64_t tensor_bytes_of(const TensorMap& map, std::int64_t elements) {
  if (!is_packed(map)) return elements * static_cast<std::int64_t>(map.strides_bytes[0]);
  return elements * (map.data_type == kPadded6BitType ? 6 : 4) / 8;
}

TensorMap tile_of(const TensorMap& map, const CopyOperands& operands) {
  TensorMap tile = map;
  if (map.data_type == kPacked4BitType) tile.box[0] /= 2;
  if (operands.mode == TensorMode::Tile) return tile;
  tile.rank = 2;
  tile.box[1] = operands.mode == TensorMode::FourRows ? kGatheredRows : pixels_of(map, operands);
  tile.element_strides[1] = 1;
  return tile;
}

std::uint32_t credited_bytes(const TensorMap& map, const CopyOperands& operands) {
  return bytes_of_rows(tile_of(map, operands),
                       static_cast<std::uint32_t>(tensor_bytes_of(map, map.box[0])));
}

void for_each_box(const TensorMap& map, const CopyOperands& operands, const VisitBox& visit) {
  if (!is_packed(map)) return for_each_whole_byte_box(map, operands, visit);
  TensorMap bytes = map;
  bytes.dimensions[0] = tensor_bytes_of(map, static_cast<std::int64_t>(map.dimensions[0]));
  bytes.box[0] = static_cast<std::uint32_t>(tensor_bytes_of(map, map.box[0]));
  CopyOperands in_bytes = operands;
  in_bytes.coordinates[0] = as_coordinate(tensor_bytes_of(map, operands.coordinates[0]));
  for_each_whole_byte_box(bytes, in_bytes, visit);
}

PixelRange bounding_range(const TensorMap& map, std::uint32_t dimension) {
  return {map.lower_corner[dimension - 1], static_cast<std::int64_t>(map.dimensions[dimension]) -
                                               1 + map.upper_corner[dimension - 1]};
}

}  // namespace tilefuzz::shadow
