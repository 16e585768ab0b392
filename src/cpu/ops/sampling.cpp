#include "cpu/ops/sampling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "cpu/ops/float_formats.hpp"

namespace tilefuzz::cpu {
namespace {

using Edge = Texture::Edge;

constexpr double kWeightSteps = 256;  // a GPU keeps eight bits of each fraction
constexpr double kFarthestTexel = 0x1p40;
constexpr std::int64_t kBorder = -1;
constexpr std::uint32_t kCubeFaces = 6;

// The two texels of one axis that a place lies between.
struct Neighbours {
  std::array<std::int64_t, 2> index{};
  double fraction = 0;  // the weight of the second
};

std::int64_t within_edges(std::int64_t index, std::int64_t size, Edge edge) {
  if (edge == Edge::Border) return index >= 0 && index < size ? index : kBorder;
  if (edge == Edge::Clamp) return std::clamp<std::int64_t>(index, 0, size - 1);
  const std::int64_t period = edge == Edge::Wrap ? size : 2 * size;
  const std::int64_t phase = (index % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

Neighbours neighbours_of(double place, std::uint32_t size, Edge edge, bool blends) {
  place = std::isnan(place) ? 0 : std::clamp(place, -kFarthestTexel, kFarthestTexel);
  if (blends) place = std::round((place - 0.5) * kWeightSteps) / kWeightSteps;
  const auto first = static_cast<std::int64_t>(std::floor(place));
  return {{within_edges(first, size, edge), within_edges(first + 1, size, edge)},
          blends ? place - static_cast<double>(first) : 0};
}

// The faces are numbered and turned as "Cubemap Textures" in CUDA's programming guide says.
SamplePoint on_cube_face(SamplePoint point) {
  const auto [x, y, z] = point.place;
  const double longest = std::max({std::abs(x), std::abs(y), std::abs(z)});
  const int axis = std::abs(z) == longest ? 2 : std::abs(y) == longest ? 1 : 0;
  const std::uint32_t face = 2 * axis + (point.place[axis] < 0 ? 1 : 0);
  const std::array<std::array<double, 2>, kCubeFaces> across{
      {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
  point.place = {(across[face][0] / longest + 1) / 2, (across[face][1] / longest + 1) / 2};
  point.layer = point.layer * kCubeFaces + face;
  return point;
}

// A line is a plane of one row, which is read at its upper edge.
std::array<Neighbours, 3> cell_around(const Texture& texture, const Texels& texels,
                                      SamplePoint point, bool blends) {
  const bool is_cube = point.shape == SamplePoint::Shape::Cube;
  if (is_cube) point = on_cube_face(point);
  const bool is_scaled = is_cube || (texture.has_unit_coordinates && !point.is_index);
  std::array<Neighbours, 3> cell;
  cell[2].index[0] = std::min(point.layer, texels.size[2] - 1);
  for (int axis = 0; axis < (point.shape == SamplePoint::Shape::Volume ? 3 : 2); ++axis) {
    Edge edge = texture.edges[axis];
    if (is_cube || (!is_scaled && edge != Edge::Border)) edge = Edge::Clamp;
    cell[axis] = neighbours_of(point.place[axis] * (is_scaled ? texels.size[axis] : 1),
                               texels.size[axis], edge, blends);
  }
  return cell;
}

// Each bit of `corner` picks one of an axis's neighbours.
Tap tap_at(const Texture& texture, const Texels& texels, const std::array<Neighbours, 3>& cell,
           unsigned corner) {
  std::array<std::int64_t, 3> index{};
  double weight = 1;
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    const unsigned side = corner >> axis & 1;
    index[axis] = cell[axis].index[side];
    weight *= side == 0 ? 1 - cell[axis].fraction : cell[axis].fraction;
  }
  if (std::ranges::count(index, kBorder) != 0) return {0, weight};
  const std::uint64_t row = index[2] * texels.size[1] + index[1];
  return {texels.base + row * texels.pitch_bytes + index[0] * texture.format.size_bytes(), weight};
}

Neighbours levels_around(const Texture& texture, float wanted) {
  const float biased =
      std::fmin(std::fmax(wanted + texture.level_bias, texture.least_level), texture.most_level);
  return neighbours_of(biased + 0.5, texture.level_count, Edge::Clamp, texture.blends_levels);
}

}  // namespace

Taps taps_for(const Texture& texture, const SamplePoint& point) {
  constexpr unsigned kCorners = 8;
  const bool blends = texture.blends_texels && !point.is_index;
  const Neighbours levels = levels_around(texture, point.level);
  Taps taps;
  for (int side = 0; side < (levels.fraction == 0 ? 1 : 2); ++side) {
    const Texels& texels = texture.levels[levels.index[side]];
    const std::array<Neighbours, 3> cell = cell_around(texture, texels, point, blends);
    for (unsigned corner = 0; corner < (blends ? kCorners : 1); ++corner) {
      Tap tap = tap_at(texture, texels, cell, corner);
      tap.weight *= side == 0 ? 1 - levels.fraction : levels.fraction;
      if (tap.weight != 0) taps.all[taps.count++] = tap;
    }
  }
  return taps;
}

Taps gathered_taps_for(const Texture& texture, const SamplePoint& point) {
  const Texels& texels = texture.levels.front();
  const std::array<Neighbours, 3> cell = cell_around(texture, texels, point, /*blends=*/true);
  Taps taps;
  for (const unsigned corner : {0b10, 0b11, 0b01, 0b00})
    taps.all[taps.count++] = tap_at(texture, texels, cell, corner);
  return taps;
}

std::uint32_t channel_of(const Texture& texture, const std::byte* texel, std::uint32_t channel) {
  const TexelFormat& format = texture.format;
  if (channel >= format.channels) return 0;
  if (texel == nullptr) return texture.border[channel];
  std::uint32_t bits = 0;
  std::memcpy(&bits, texel + std::size_t{channel} * format.channel_bytes, format.channel_bytes);
  if (format.channel_bytes == sizeof bits) return bits;
  if (format.kind == TexelFormat::Kind::Float)
    return std::bit_cast<std::uint32_t>(ops::f16_to_float(static_cast<std::uint16_t>(bits)));

  const bool is_signed = format.kind == TexelFormat::Kind::Signed;
  const std::int32_t largest = (1 << (8 * format.channel_bytes - (is_signed ? 1 : 0))) - 1;
  auto value = static_cast<std::int32_t>(bits);
  if (value > largest) value -= 2 * (largest + 1);
  if (!texture.normalizes_integers) return value;
  return std::bit_cast<std::uint32_t>(
      std::max(static_cast<float>(value) / static_cast<float>(largest), -1.0F));
}

}  // namespace tilefuzz::cpu
