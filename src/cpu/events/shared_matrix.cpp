#include "cpu/events/shared_matrix.hpp"

#include <algorithm>
#include <bit>

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kWidestSpanLog2 = 7;
constexpr std::uint32_t kWidestSpanBytes = 1U << kWidestSpanLog2;

// This swizzle repeats after four lines.
std::uint32_t wide_atom_address(const ptx::MatrixDescriptor& matrix, bool mn_major,
                                std::uint32_t line, std::uint32_t byte) {
  constexpr std::uint32_t kAtomBytes = 32;
  const std::uint32_t group_lines = mn_major ? 4 : ptx::kLinesPerCoreMatrix;
  const std::uint32_t plain = matrix.start + line / group_lines * matrix.stride_bytes +
                              line % group_lines * kWidestSpanBytes +
                              byte / kWidestSpanBytes * matrix.leading_bytes +
                              byte % kWidestSpanBytes;
  return plain ^ ((plain / kWidestSpanBytes - matrix.base_offset) * kAtomBytes % kWidestSpanBytes);
}

// A line of 48 bytes may not fit in its span. The leading field then says where it goes on.
std::uint32_t split_line_address(ptx::MatrixDescriptor matrix, std::uint32_t line,
                                 std::uint32_t byte) {
  const std::uint32_t room_bytes = kWidestSpanBytes - matrix.start % kWidestSpanBytes;
  if (byte < room_bytes) return ptx::line_address(matrix, false, line, byte);
  matrix.start = matrix.leading_bytes;
  return ptx::line_address(matrix, false, line, byte - room_bytes);
}

}  // namespace

SharedMatrix::SharedMatrix(std::uint64_t descriptor, ElementPacking element, std::uint32_t rows,
                           std::uint32_t depth, bool mn_major)
    : packing(element),
      is_mn_major(mn_major),
      lines_(mn_major ? depth : rows),
      line_chunks_(((mn_major ? rows : depth) + packing.per_chunk() - 1) / packing.per_chunk()) {
  const ptx::MatrixDescriptor matrix = ptx::decode_descriptor(descriptor);
  const auto fill = [&](const auto& address_of) {
    for (std::uint32_t chunk = 0; chunk < line_chunks_; ++chunk) {
      for (std::uint32_t line = 0; line < lines_; ++line) {
        chunks_[line * line_chunks_ + chunk] = address_of(line, chunk * ptx::kChunkBytes);
      }
    }
  };
  const DescriptorModes modes(descriptor);
  if (modes.has_leading_address) {
    fill([&](auto line, auto byte) { return split_line_address(matrix, line, byte); });
  } else if (modes.swizzle == DescriptorModes::kWideAtoms) {
    fill([&](auto line, auto byte) { return wide_atom_address(matrix, mn_major, line, byte); });
  } else {
    fill([&](auto line, auto byte) { return ptx::line_address(matrix, mn_major, line, byte); });
    // A swizzle keeps an aligned run together.
    const std::uint32_t line_bytes = line_chunks_ * ptx::kChunkBytes;
    const bool has_several_spans = line_bytes > 1U << matrix.span_log2;
    run_bytes_ = 1U << std::countr_zero(matrix.start | matrix.stride_bytes | line_bytes |
                                        (has_several_spans ? matrix.leading_bytes : 0) |
                                        1U << matrix.span_log2);
  }
  for (const std::uint32_t address : chunks()) {
    range_ = {std::min(range_.begin, address), std::max(range_.end, address + ptx::kChunkBytes)};
  }
}

}  // namespace tilefuzz::cpu
