#include "cpu/ops/box_copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "cpu/memory/global_memory.hpp"
#include "cpu/state/warp.hpp"
#include "ptx/isa/matrix_descriptor.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::kChunkBytes;
using ptx::Type;
using shadow::kMaxTensorRank;

constexpr std::uint32_t kLongestRowBytes = 256 * 8;
using RowBytes = std::array<std::byte, kLongestRowBytes>;

// Where the bytes of a row lie in shared memory.
class TileRows {
 public:
  TileRows(const BoxCopy& copy, bool is_store)
      : row_bytes(static_cast<std::uint32_t>(shadow::tensor_bytes_of(copy.map, copy.map.box[0]))),
        pitch_bytes(shadow::shared_row_bytes(shadow::tile_of(copy.map, copy.operands))),
        packs_six_bits(is_store && copy.map.data_type == shadow::kPadded6BitType) {
    const shadow::TensorMap& map = copy.map;
    if (map.swizzle_bytes != 0 && row_bytes % kChunkBytes == 0) set_swizzle(map);
    if (!shadow::is_padded(map)) return;
    chunk_bytes_ = static_cast<std::uint32_t>(shadow::tensor_bytes_of(map, 16));
    step_bytes_ = shadow::kPaddedGroupBytes;
  }

  // Calls `visit(offset in the row, shared address, size)` for the pieces of one row. The gaps of a
  // padded type lie between them.
  template <typename Visit>
  void for_each_chunk(std::uint32_t row_address, const Visit& visit) const {
    const auto visit_all = [&](auto size_bytes) {
      std::uint32_t address = row_address;
      for (std::uint32_t offset = 0; offset < row_bytes; offset += size_bytes) {
        visit(offset, swizzled(address), size_bytes);
        address += step_bytes_;
      }
    };
    // With the usual size as a constant, a chunk is moved without a call.
    if (chunk_bytes_ == kChunkBytes) {
      visit_all(std::integral_constant<std::uint32_t, kChunkBytes>{});
    } else {
      visit_all(chunk_bytes_);
    }
  }

  const std::uint32_t row_bytes;  // in the tensor
  const std::uint32_t pitch_bytes;
  // A store takes each 6-bit value from a byte of its own, so a chunk is wider in shared memory.
  const bool packs_six_bits;

 private:
  void set_swizzle(const shadow::TensorMap& map) {
    using shadow::SwizzleAtom;
    const int atom_log2 = map.swizzle_atom == SwizzleAtom::Bytes16   ? 4
                          : map.swizzle_atom == SwizzleAtom::Bytes64 ? 6
                                                                     : 5;
    line_shift_ = 7 - atom_log2;
    atom_bits_ = map.swizzle_bytes - (1U << atom_log2);
    flip_bit_ = map.swizzle_atom == SwizzleAtom::Bytes32Flipped ? 8 : 0;
    chunk_bytes_ = step_bytes_ = flip_bit_ != 0 ? flip_bit_ : kChunkBytes;
  }

  // The swizzle follows the address bits, not the offset within the tile (PTX ISA 5.5.7).
  std::uint32_t swizzled(std::uint32_t address) const {
    return (address ^ (address >> line_shift_ & atom_bits_) ^ (address >> 4 & flip_bit_)) %
           kSharedSpanBytes;
  }

  std::uint32_t chunk_bytes_ = row_bytes;
  std::uint32_t step_bytes_ = row_bytes;
  int line_shift_ = 0;
  std::uint32_t atom_bits_ = 0;
  std::uint32_t flip_bit_ = 0;
};

// The part of a box's row that reaches the tensor.
struct TensorRow {
  std::byte* bytes = nullptr;
  std::uint32_t offset_bytes = 0;  // into the box's row
  std::uint32_t size_bytes = 0;    // 0 if all of it is clipped
};

// Calls `visit(TensorRow)` for each row of one box.
template <typename Visit>
void for_each_row_of_box(const shadow::TensorMap& map, const shadow::Coordinates& coordinates,
                         bool is_store, const Visit& visit) {
  const shadow::ClippedBox clipped = shadow::clip_box(map, coordinates.data(), is_store);
  std::array<shadow::BoxSpan, kMaxTensorRank> spans{};
  for (std::uint32_t d = 0; d < map.rank; ++d) {
    spans[d] = shadow::clip_span(map, d, coordinates[d], is_store);
  }
  const auto offset_bytes = static_cast<std::uint32_t>(spans[0].first * map.strides_bytes[0]);
  const std::uint32_t rows = shadow::bytes_of_rows(map, 1);

  std::array<std::uint32_t, kMaxTensorRank> index{};
  for (std::uint32_t row = 0; row < rows; ++row) {
    bool reaches = clipped.rows != 0;
    std::uint64_t address = clipped.first_row;
    for (std::uint32_t d = 1; d < map.rank; ++d) {
      reaches = reaches && index[d] - spans[d].first < spans[d].count;
      address += (index[d] - spans[d].first) * clipped.steps_bytes[d];
    }
    const auto size_bytes = static_cast<std::uint32_t>(reaches ? clipped.row_bytes : 0);
    visit(TensorRow{host_pointer(address), offset_bytes, size_bytes});
    for (std::uint32_t d = 1; d < map.rank && ++index[d] == shadow::box_extent(map, d); ++d) {
      index[d] = 0;
    }
  }
}

// Calls `visit(shared address, TensorRow)` for each row of the copy.
template <typename Visit>
void for_each_row(const BoxCopy& copy, const TileRows& tile, bool is_store, const Visit& visit) {
  std::uint32_t row_address = copy.tile_address;
  const auto visit_box = [&](const shadow::TensorMap& box, const shadow::Coordinates& start) {
    for_each_row_of_box(box, start, is_store, [&](const TensorRow& row) {
      visit(row_address, row);
      row_address += tile.pitch_bytes;
    });
  };
  shadow::for_each_box(copy.map, copy.operands, std::cref(visit_box));
}

// Calls `visit(shared address, bytes of the tensor, size)` for the pieces of a row that are not
// clipped.
template <typename Visit>
void for_each_reaching_chunk(const TileRows& tile, std::uint32_t row_address, const TensorRow& row,
                             const Visit& visit) {
  tile.for_each_chunk(row_address, [&](std::uint32_t offset, std::uint32_t at, std::uint32_t size) {
    const std::uint32_t begin = std::max(row.offset_bytes, offset);
    const std::uint32_t end = std::min(row.offset_bytes + row.size_bytes, offset + size);
    if (begin < end) visit(at + begin - offset, row.bytes + begin - row.offset_bytes, end - begin);
  });
}

// Takes the low 6 bits of each of 16 bytes.
void pack_six_bits(std::byte* to, const std::byte* from) {
  for (std::uint32_t group = 0; group < shadow::kPaddedGroupBytes / 4; ++group) {
    std::uint32_t bits = 0;
    for (std::uint32_t i = 0; i < 4; ++i) {
      bits |= (std::to_integer<std::uint32_t>(*from++) & 0x3f) << (6 * i);
    }
    std::memcpy(to + std::size_t{3} * group, &bits, 3);
  }
}

// Every float type reads these bytes as a NaN.
void fill_clipped(RowBytes& row, const shadow::TensorMap& map) {
  const std::uint16_t pattern = map.nan_fill != 0 ? 0x7ff7 : 0;
  for (std::uint32_t at = 0; at < shadow::box_row_bytes(map); at += sizeof pattern) {
    std::memcpy(&row[at], &pattern, sizeof pattern);
  }
}

// A load through a map of tf32 rounds each element to the nearest, ties to even.
void round_to_tf32(std::byte* bytes, std::uint32_t size_bytes) {
  constexpr std::uint32_t kExponent = 0x7f800000;
  for (std::uint32_t at = 0; at < size_bytes; at += sizeof(std::uint32_t)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, bytes + at, sizeof bits);
    if ((bits & kExponent) != kExponent) bits = (bits + 0xfff + (bits >> 13 & 1)) >> 13 << 13;
    std::memcpy(bytes + at, &bits, sizeof bits);
  }
}

}  // namespace

Type element_type_of(const shadow::TensorMap& map) {
  // In the order of CUtensorMapDataType.
  constexpr std::array kTypes{Type::U8,  Type::U16,  Type::U32, Type::S32, Type::U64,
                              Type::S64, Type::F16,  Type::F32, Type::F64, Type::BF16,
                              Type::F32, Type::TF32, Type::TF32};
  return shadow::is_packed(map) ? Type::U8 : kTypes.at(map.data_type);
}

void BoxCopy::load(std::byte* shared) const {
  const bool rounds = element_type_of(map) == Type::TF32;
  const TileRows tile(*this, false);
  RowBytes staged;
  for_each_row(*this, tile, false, [&](std::uint32_t row_address, const TensorRow& row) {
    const std::byte* from = row.bytes;
    if (row.size_bytes != tile.row_bytes || rounds) {
      fill_clipped(staged, map);
      if (row.size_bytes != 0) std::memcpy(&staged[row.offset_bytes], row.bytes, row.size_bytes);
      if (rounds) round_to_tf32(&staged[row.offset_bytes], row.size_bytes);
      from = staged.data();
    }
    tile.for_each_chunk(row_address,
                        [&](std::uint32_t offset, std::uint32_t to, std::uint32_t size) {
                          std::memcpy(shared + to, from + offset, size);
                        });
  });
}

void BoxCopy::for_each_side(const std::byte* shared, bool is_store, const AddSide& add) const {
  const TileRows tile(*this, is_store);
  // A swizzle only permutes a row that fills its span.
  const bool rows_are_runs = tile.row_bytes == tile.pitch_bytes;
  for_each_row(*this, tile, is_store, [&](std::uint32_t row_address, const TensorRow& row) {
    add(row.bytes, row.size_bytes, is_store);
    const auto add_tile = [&](std::uint32_t at, std::uint32_t size_bytes) {
      add(shared + at, tile.packs_six_bits ? shadow::kPaddedGroupBytes : size_bytes, !is_store);
    };
    if (rows_are_runs && (!is_store || row.size_bytes == tile.row_bytes))
      return add_tile(row_address, tile.row_bytes);
    if (is_store) {
      for_each_reaching_chunk(
          tile, row_address, row,
          [&](std::uint32_t at, std::byte* /*tensor*/, std::uint32_t size) { add_tile(at, size); });
    } else {
      tile.for_each_chunk(row_address, [&](std::uint32_t /*offset*/, std::uint32_t at,
                                           std::uint32_t size) { add_tile(at, size); });
    }
  });
}

void BoxCopy::for_each_piece(
    bool is_store,
    const std::function<void(std::uint32_t, std::byte*, std::uint32_t)>& visit) const {
  const TileRows tile(*this, is_store);
  const auto visit_chunk = [&](std::uint32_t at, std::byte* tensor, std::uint32_t size_bytes) {
    if (!tile.packs_six_bits) return visit(at, tensor, size_bytes);
    // Each value counts towards the byte that gets its lowest bit.
    for (std::uint32_t i = 0; i < shadow::kPaddedGroupBytes && 6 * i / 8 < size_bytes; ++i) {
      visit(at + i, tensor + 6 * i / 8, 1);
    }
  };
  for_each_row(*this, tile, is_store, [&](std::uint32_t row_address, const TensorRow& row) {
    for_each_reaching_chunk(tile, row_address, row, visit_chunk);
  });
}

void BoxCopy::store(const std::byte* shared, Reduction reduction) const {
  const TileRows tile(*this, true);
  RowBytes staged;
  for_each_row(*this, tile, true, [&](std::uint32_t row_address, const TensorRow& row) {
    if (row.size_bytes == 0) return;
    tile.for_each_chunk(row_address,
                        [&](std::uint32_t offset, std::uint32_t at, std::uint32_t size) {
                          if (tile.packs_six_bits)
                            return pack_six_bits(&staged[offset], shared + at);
                          std::memcpy(&staged[offset], shared + at, size);
                        });
    if (reduction.combine == nullptr) {
      std::memcpy(row.bytes, &staged[row.offset_bytes], row.size_bytes);
    } else {
      reduction.apply(row.bytes, &staged[row.offset_bytes], row.size_bytes);
    }
  });
}

}  // namespace tilefuzz::cpu
