// ldmatrix and stmatrix on elements of 8 bits or fewer (PTX ISA 9.7.14.5.15-16). The manual only
// draws their layouts; CuTe's copy_traits_sm100.hpp states them.
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kLineElements = 16;

// What one lane's address names, with a byte for each element.
using ByteLine = std::array<std::uint8_t, kLineElements>;
// The lanes of a register, side by side.
using ByteTile = std::array<ByteLine, kBandRows>;

// Narrower elements are packed at the start of the 16 bytes, and the rest is padding.
template <int Bits>
ByteLine read_line(const Warp& warp, int lane, LaneMask lanes) {
  ByteLine line{};
  if (!has_lane(lanes, lane)) return line;
  constexpr int kHalf = kLineElements / 2;
  for (int half = 0; half < 2; ++half) {
    std::uint64_t packed = 0;
    std::memcpy(&packed, warp.pointers[0][lane] + std::ptrdiff_t{half} * Bits, Bits);
    for (int i = 0; i < kHalf; ++i) line[half * kHalf + i] = packed >> i * Bits & ((1 << Bits) - 1);
  }
  return line;
}

template <int Bits>
void load_8x16(Warp& warp, const Op& op, LaneMask lanes) {
  for (int i = 0; i < op.destination_count; ++i) {
    ByteTile tile;
    for (int row = 0; row < kBandRows; ++row)
      tile[row] = read_line<Bits>(warp, i * kBandRows + row, lanes);
    warp.write(op.destinations[i], std::bit_cast<Row<std::uint32_t>>(tile), lanes);
  }
}

// Each matrix fills two registers.
template <int Bits>
void load_16x16_transposed(Warp& warp, const Op& op, LaneMask lanes) {
  for (int matrix = 0; matrix < op.destination_count / 2; ++matrix) {
    std::array<ByteTile, 2> tiles;
    for (int column = 0; column < kLineElements; ++column) {
      const ByteLine line = read_line<Bits>(warp, matrix * kLineElements + column, lanes);
      for (int row = 0; row < kLineElements; ++row)
        tiles[row / kBandRows][row % kBandRows][column] = line[row];
    }
    for (int i = 0; i < 2; ++i) {
      warp.write(op.destinations[2 * matrix + i], std::bit_cast<Row<std::uint32_t>>(tiles[i]),
                 lanes);
    }
  }
}

// A register holds a 16 x 8 matrix in the order of an accumulator. Each column becomes a line.
void store_16x8_transposed(Warp& warp, const Op& op, LaneMask lanes) {
  for (int i = 0; i < op.source_count; ++i) {
    const auto tile = std::bit_cast<ByteTile>(warp.row<std::uint32_t>(op.sources[i]));
    for (int column = 0; column < kBandRows; ++column) {
      const int lane = i * kBandRows + column;
      if (!has_lane(lanes, lane)) continue;
      ByteLine line;
      for (int row = 0; row < kLineElements; ++row)
        line[row] = tile[row % kBandRows][column / 2 * 4 + row / kBandRows * 2 + column % 2];
      std::memcpy(warp.pointers[0][lane], line.data(), sizeof line);
    }
  }
}

}  // namespace

Handler decode_matrix_byte_move(Form& form, int matrices, bool transposed) {
  if (form.is("stmatrix")) {
    bind_source_fragment(form, 1, Type::B8, matrices);
    return transposed && form.take("m16n8") && form.take("b8") ? store_16x8_transposed : nullptr;
  }
  const bool is_packed = form.take("b8x16");
  const std::optional<int> format =
      is_packed ? form.take_one_of({"b4x16_p64", "b6x16_p32"}) : std::nullopt;
  if (is_packed ? !format : !form.take("b8")) return nullptr;
  if (form.take("m8n16")) {
    bind_destination_fragment(form, 0, Type::B8, matrices);
    if (transposed || !is_packed) return nullptr;
    return format == 0 ? load_8x16<4> : load_8x16<6>;
  }
  if (!form.take("m16n16") || !transposed || matrices > 2) return nullptr;
  bind_destination_fragment(form, 0, Type::B8, 2 * matrices);
  if (!is_packed) return load_16x16_transposed<8>;
  return format == 0 ? load_16x16_transposed<4> : load_16x16_transposed<6>;
}

}  // namespace tilefuzz::cpu::ops
