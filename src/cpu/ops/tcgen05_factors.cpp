#include "cpu/ops/tcgen05_factors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cpu/access/tensor_gate.hpp"
#include "cpu/ops/float_formats.hpp"

namespace tilefuzz::cpu::ops {
namespace {

using ByteValues = std::array<float, 256>;

template <auto kDecode>
const ByteValues& byte_values() {
  static const ByteValues values = [] {
    ByteValues table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits)
      table[bits] = kDecode(static_cast<std::uint8_t>(bits));
    return table;
  }();
  return values;
}

float u8_to_float(std::uint8_t bits) { return bits; }
float s8_to_float(std::uint8_t bits) { return static_cast<std::int8_t>(bits); }

// For the elements that have a byte or less.
const ByteValues& values_of(TensorElement element) {
  switch (element) {
    case TensorElement::E4m3:
      return byte_values<e4m3_to_float>();
    case TensorElement::E5m2:
      return byte_values<e5m2_to_float>();
    case TensorElement::E2m3:
      return byte_values<e2m3_to_float>();
    case TensorElement::E3m2:
      return byte_values<e3m2_to_float>();
    case TensorElement::E2m1:
      return byte_values<e2m1_to_float>();
    case TensorElement::U8:
      return byte_values<u8_to_float>();
    default:
      return byte_values<s8_to_float>();
  }
}

template <typename Bits, typename Decode>
[[gnu::always_inline]] inline auto decoded(const std::byte* chunk, const Decode& decode) {
  std::array<Bits, ptx::kChunkBytes / sizeof(Bits)> elements;
  std::memcpy(elements.data(), chunk, ptx::kChunkBytes);
  std::array<float, elements.size()> values;
#pragma GCC unroll 1
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = decode(elements[i]);
  return values;
}

template <std::size_t kCount, std::uint32_t kValueBits>
[[gnu::always_inline]] inline auto decoded(const std::byte* chunk, const ByteValues& table) {
  std::array<float, kCount> values;
#pragma GCC unroll 32
  for (std::uint32_t i = 0; i < kCount; ++i)
    values[i] = table[narrow_element(chunk, i, kValueBits)];
  return values;
}

// Calls `use` with a function from a chunk to the array of its values.
template <typename Use>
[[gnu::always_inline]] inline void with_decoder(TensorElement element, ElementPacking packing,
                                                const Use& use) {
  using Chunk = const std::byte*;
  if (element == TensorElement::F16)
    return use([](Chunk chunk) { return decoded<std::uint16_t>(chunk, f16_to_float); });
  if (element == TensorElement::Bf16)
    return use([](Chunk chunk) { return decoded<std::uint16_t>(chunk, bf16_to_float); });
  if (element == TensorElement::Tf32)
    return use([](Chunk chunk) { return decoded<std::uint32_t>(chunk, tf32_to_float); });
  const ByteValues& table = values_of(element);
  if (packing.value_bits == 8)
    return use([&](Chunk chunk) { return decoded<16, 8>(chunk, table); });
  if (packing.value_bits == 6)
    return use([&](Chunk chunk) { return decoded<16, 6>(chunk, table); });
  if (packing.container_bits == 8)
    return use([&](Chunk chunk) { return decoded<16, 4>(chunk, table); });
  use([&](Chunk chunk) { return decoded<32, 4>(chunk, table); });
}

// Row 0 of the matrix goes to place `first` of each line of the factor.
TILEFUZZ_VECTOR_CLONES [[gnu::flatten]] void read_shared(const Block& owner,
                                                         const SharedMatrix& matrix,
                                                         std::uint32_t first,
                                                         TensorFactor& factor) {
  with_decoder(factor.element, matrix.packing, [&](const auto& decode) {
    matrix.for_each_chunk([&](std::uint32_t address, std::uint32_t row, std::uint32_t k) {
      const auto values = decode(owner.shared + address);
      if (matrix.is_mn_major) {
        std::ranges::copy(values, &factor.values[k][first + row]);
      } else {
        for (std::size_t i = 0; i < values.size(); ++i)
          factor.values[k + i][first + row] = values[i];
      }
    });
  });
}

// In tensor memory a narrow value fills its container, and fp4 lies in the middle of a byte.
TILEFUZZ_VECTOR_CLONES [[gnu::flatten]] void read_tensor_memory(const TensorProduct& product,
                                                                TensorFactor& a) {
  const auto [container_bits, value_bits] = product.a_packing;
  const std::uint32_t per_cell = kCellBytes * 8 / container_bits;
  const std::uint32_t low_bits = container_bits == 8 && value_bits == 4 ? 2 : 0;
  const auto read = [&](const auto& decode) {
    for (std::uint32_t k = 0; k < product.a_area.columns * per_cell; ++k) {
      const std::uint32_t* cells =
          product.owner.tensor_memory.column(product.a_area.first_column + k / per_cell);
      const std::uint32_t shift = k % per_cell * container_bits + low_bits;
      for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane)
        a.values[k][lane] = decode(cells[lane] >> shift);
    }
  };
  if (a.element == TensorElement::F16)
    return read([](std::uint32_t bits) { return f16_to_float(bits); });
  if (a.element == TensorElement::Bf16)
    return read([](std::uint32_t bits) { return bf16_to_float(bits); });
  if (a.element == TensorElement::Tf32)
    return read([](std::uint32_t bits) { return tf32_to_float(bits); });
  const ByteValues& table = values_of(a.element);
  read([&, mask = (1U << value_bits) - 1](std::uint32_t bits) { return table[bits & mask]; });
}

void spread_over_lanes(const ProductLayout& layout, std::uint32_t depth, TensorFactor& a) {
  for (TensorFactor::Line& line : std::span(a.values).first(depth)) {
    std::array<float, kTensorLanes> rows;
    std::copy_n(line.begin(), layout.rows, rows.begin());
    for (std::uint32_t lane = 0; lane < kTensorLanes; lane += kHalfQuarterLanes)
      std::copy_n(&rows[layout.row_of(lane)], kHalfQuarterLanes, &line[lane]);
  }
}

std::uint8_t byte_at(const TensorMemory& memory, TensorByte byte) {
  return memory.column(byte.cell.column)[byte.cell.lane] >> byte.index * 8;
}

// Four bits name two units in rising order, and those of a tf32 lie side by side.
bool is_valid_metadata(std::uint32_t bits, TensorElement element) {
  if (element == TensorElement::Tf32) return bits == 0b0100 || bits == 0b1110;
  return bits % 4 < bits / 4;
}

// A unit of the metadata is half of a tf32, one element, or a pair of fp4.
void expand_sparse(const TensorProduct& product, const MetadataLayout& metadata, TensorFactor& a) {
  const std::uint32_t stored = product.depth / 2;
  const std::uint32_t per_group = stored / metadata.groups();
  const std::uint32_t per_unit = std::max(per_group / 2, 1U);
  bool has_warned = false;
  for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane) {
    std::array<float, TensorFactor::kMaxDepth> row{};
    a.present[lane].reset();
    for (std::uint32_t i = 0; i < stored; ++i) {
      const std::uint32_t group = i / per_group;
      const std::uint32_t units =
          byte_at(product.owner.tensor_memory, metadata.byte_of(lane, group)) >> group % 2 * 4 &
          0xf;
      // A copy fills the tiles beyond a matrix with zeros, and their metadata too.
      if (a.values[i][lane] != 0 && !is_valid_metadata(units, a.element) && !has_warned &&
          has_lane(product.d.lanes[lane / kWarpSize], static_cast<int>(lane % kWarpSize))) {
        has_warned = true;
        warn_at(
            product, Kind::BadTensorMap,
            fmt::format("row {} of A has the sparse metadata {:#06b}, whose result is undefined",
                        product.layout.row_of(lane), units));
      }
      const std::uint32_t unit = units >> i % per_group / per_unit * 2 & 3;
      const std::uint32_t k = 2 * per_group * group + unit * per_group / 2 + i % per_unit;
      row[k] += a.values[i][lane];
      a.present[lane].set(k);
    }
    for (std::uint32_t k = 0; k < product.depth; ++k) a.values[k][lane] = row[k];
  }
}

void negate(std::uint32_t depth, std::uint32_t count, TensorFactor& factor) {
  for (TensorFactor::Line& line : std::span(factor.values).first(depth)) {
    for (float& value : std::span(line).first(count)) value = -value;
  }
}

const ByteValues& scale_values(const ProductDescription& description) {
  return description.has_ue8m0_scales ? byte_values<ue8m0_to_float>()
                                      : byte_values<ue4m3_to_float>();
}

}  // namespace

void read_a(const TensorProduct& product, const ProductDescription& description, TensorFactor& a) {
  a.element = description.a.element;
  if (product.a_in_shared == nullptr) {
    read_tensor_memory(product, a);
  } else {
    read_shared(product.owner, *product.a_in_shared, 0, a);
    if (product.layout.rows != kTensorLanes)
      spread_over_lanes(product.layout, product.depth / (product.metadata ? 2 : 1), a);
  }
  if (product.metadata) expand_sparse(product, *product.metadata, a);
  if (description.a.is_negated) negate(product.depth, kTensorLanes, a);
  for (std::uint32_t block = 0; block < product.scale_count; ++block) {
    const ByteValues& table = scale_values(description);
    for (std::uint32_t lane = 0; lane < kTensorLanes; ++lane) {
      const TensorByte scale =
          product.a_scales.byte_of(lane / kWarpSize, product.layout.row_of(lane), block);
      a.scales[block][lane] = table[byte_at(product.owner.tensor_memory, scale)];
    }
  }
}

void read_b(const TensorProduct& product, const ProductDescription& description, TensorFactor& b) {
  b.element = description.b.element;
  const std::uint32_t n = product.layout.n;
  std::uint32_t first = 0;
  for (const Block* owner : product.b_owners) {
    read_shared(*owner, product.b_in_shared, first, b);
    first += n / product.b_owners.size();
  }
  if (product.b_skipped_rows != 0 || product.b_masked.any()) {
    for (TensorFactor::Line& line : std::span(b.values).first(product.depth)) {
      for (std::uint32_t column = 0; column < n; ++column)
        line[column] = product.b_masked[column] ? 0 : line[column + product.b_skipped_rows];
    }
  }
  if (description.b.is_negated) negate(product.depth, n, b);
}

bool read_b_scales(const TensorProduct& product, const ProductDescription& description,
                   std::uint32_t quarter, TensorFactor& b) {
  const ByteValues& table = scale_values(description);
  bool differs = false;
  for (std::uint32_t block = 0; block < product.scale_count; ++block) {
    float* scales = &b.scales[block][product.layout.first_n_of(quarter)];
    for (std::uint32_t column = 0; column < product.layout.columns(); ++column) {
      const float scale = table[byte_at(product.owner.tensor_memory,
                                        product.b_scales.byte_of(quarter, column, block))];
      differs |= std::exchange(scales[column], scale) != scale;
    }
  }
  return differs;
}

}  // namespace tilefuzz::cpu::ops
