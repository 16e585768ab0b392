// Which texels a texture read takes, and what it makes of them. tests/conformance/api holds this to
// an H200's answers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/memory/handle_objects.hpp"

namespace tilefuzz::cpu {

// Where a read asks for a value.
struct SamplePoint {
  enum class Shape : std::uint8_t { Line, Plane, Volume, Cube };

  Shape shape = Shape::Line;
  std::array<double, 3> place{};
  bool is_index = false;  // the place counts whole texels
  std::uint32_t layer = 0;
  float level = 0;
};

struct Tap {
  std::uint64_t address = 0;  // 0 for the border
  double weight = 0;
};

struct Taps {
  static constexpr std::size_t kMost = 16;  // the corners of a cell, in two levels

  std::array<Tap, kMost> all;
  std::size_t count = 0;

  const Tap* begin() const { return all.data(); }
  const Tap* end() const { return all.data() + count; }
};

// None has a weight of 0.
Taps taps_for(const Texture& texture, const SamplePoint& point);
// The four that tld4 gives, in its order.
Taps gathered_taps_for(const Texture& texture, const SamplePoint& point);

// The bits of one channel as a register gets them. `texel` is null for the border.
std::uint32_t channel_of(const Texture& texture, const std::byte* texel, std::uint32_t channel);

}  // namespace tilefuzz::cpu
