// A matrix in shared memory that a tcgen05 descriptor names (PTX ISA 9.7.16.3, 9.7.16.4.1).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ptx/isa/matrix_descriptor.hpp"

namespace tilefuzz::cpu {

// A 16-byte chunk holds one element for each of its containers. Values that are narrower than
// their containers lie side by side at its start, and the rest is a gap.
struct ElementPacking {
  std::uint32_t container_bits = 8;
  std::uint32_t value_bits = 8;

  std::uint32_t per_chunk() const { return ptx::kChunkBytes * 8 / container_bits; }
  std::uint32_t used_chunk_bytes() const { return per_chunk() * value_bits / 8; }
};

// What a descriptor holds beyond those of wgmma.
struct DescriptorModes {
  static constexpr std::uint32_t kWideAtoms = 1;  // a 128-byte swizzle of 32-byte atoms

  explicit DescriptorModes(std::uint64_t descriptor)
      : version(descriptor >> 46 & 7),
        has_leading_address((descriptor >> 52 & 1) != 0),
        swizzle(descriptor >> 61) {}

  std::uint32_t version;
  bool has_leading_address;
  std::uint32_t swizzle;
};

class SharedMatrix {
 public:
  // A weight-stationary product may skip the first columns of B.
  static constexpr std::uint32_t kMaxRows = 256 + 32;
  static constexpr std::uint32_t kMaxDepthBytes = 64;

  // `rows` is M or N, and `depth` counts the elements along K.
  SharedMatrix(std::uint64_t descriptor, ElementPacking element, std::uint32_t rows,
               std::uint32_t depth, bool mn_major);

  std::span<const std::uint32_t> chunks() const { return {chunks_.data(), lines_ * line_chunks_}; }
  ptx::SharedRange range() const { return range_; }

  // Calls `visit(address, row, k)` with the first element of each chunk. Its others follow along
  // K, or along the rows if the matrix is MN-major.
  template <typename Visit>
  [[gnu::always_inline]] void for_each_chunk(const Visit& visit) const {
    const std::uint32_t* address = chunks_.data();
    const std::uint32_t step = packing.per_chunk();
    for (std::uint32_t line = 0; line < lines_; ++line) {
      for (std::uint32_t along = 0; along < line_chunks_ * step; along += step) {
        visit(*address++, is_mn_major ? along : line, is_mn_major ? line : along);
      }
    }
  }

  // Calls `visit(address, size)` for runs that together are one of `parts` equal shares of the
  // rows. A swizzle repeats after eight lines, so this order makes the runs evenly spaced.
  template <typename Visit>
  void for_each_run(std::uint32_t part, std::uint32_t parts, const Visit& visit) const {
    const std::uint32_t lines = is_mn_major ? lines_ : lines_ / parts;
    const std::uint32_t chunks = is_mn_major ? line_chunks_ / parts : line_chunks_;
    const std::uint32_t* corner = &chunks_[part * (is_mn_major ? chunks : lines * line_chunks_)];
    const std::uint32_t size_bytes = std::min(run_bytes_, chunks * ptx::kChunkBytes);
    for (std::uint32_t chunk = 0; chunk < chunks; chunk += size_bytes / ptx::kChunkBytes) {
      for (std::uint32_t first = 0; first < ptx::kLinesPerCoreMatrix; ++first) {
        for (std::uint32_t line = first; line < lines; line += ptx::kLinesPerCoreMatrix) {
          visit(corner[line * line_chunks_ + chunk] & ~(size_bytes - 1), size_bytes);
        }
      }
    }
  }

  ElementPacking packing;
  bool is_mn_major;

 private:
  ptx::SharedRange range_{~0U, 0};
  std::uint32_t lines_;
  std::uint32_t line_chunks_;
  std::uint32_t run_bytes_ = ptx::kChunkBytes;
  std::array<std::uint32_t, kMaxRows * kMaxDepthBytes / ptx::kChunkBytes> chunks_;
};

// The bits of one element of a chunk.
inline std::uint8_t narrow_element(const std::byte* chunk, std::uint32_t index,
                                   std::uint32_t value_bits) {
  const std::uint32_t first = index * value_bits;
  const auto low = std::to_integer<std::uint32_t>(chunk[first / 8]);
  const auto high = std::to_integer<std::uint32_t>(chunk[(first + value_bits - 1) / 8]);
  return (low | high << 8) >> first % 8 & ((1U << value_bits) - 1);
}

}  // namespace tilefuzz::cpu
