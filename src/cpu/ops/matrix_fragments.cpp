// Binds the operands of a matrix product, and collects its factors from registers.
#include <algorithm>

#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kSparseRows = 16;

bool is_one_of(Type type, std::initializer_list<Type> types) {
  return std::ranges::find(types, type) != types.end();
}

bool can_accumulate(Type accumulator, Type factor) {
  if (accumulator == Type::F64) return factor == Type::F64;
  if (accumulator == Type::S32) {
    return is_one_of(factor, {Type::S8, Type::U8, Type::S4, Type::U4, Type::B1});
  }
  return is_one_of(accumulator, {Type::F16, Type::F32}) &&
         is_one_of(factor, {Type::F16, Type::BF16, Type::TF32, Type::E4M3, Type::E5M2, Type::E3M2,
                            Type::E2M3, Type::E2M1, Type::E2M1x2});
}

void require_registers(const Form& form, int operand, int registers) {
  require(form.decoder().length_of(operand) == registers, "a fragment does not fit its shape");
}

template <std::size_t ChunkBytes>
void read_tiles(const Warp& warp, const Slot* registers, int bands, std::size_t row_bytes,
                TileOrder order, std::byte* to) {
  const auto chunks = static_cast<int>(row_bytes / ChunkBytes);
  for (int band = 0; band < bands; ++band, to += kBandRows * row_bytes) {
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const std::byte* tile = warp.bytes(registers[register_of_tile(order, band, chunk, chunks)]);
      for (int row = 0; row < kBandRows; ++row) {
        std::memcpy(to + row * row_bytes + chunk * ChunkBytes, tile + row * ChunkBytes, ChunkBytes);
      }
    }
  }
}

// The four bits that say which two of a group of four units a row has (PTX ISA 9.7.14.6.2).
std::uint32_t group_metadata(const Row<std::uint32_t>& metadata, int first_lane, int unit_bytes,
                             int row, int group) {
  const int lane = row % kBandRows * kLanesPerRow + first_lane;
  const int band = row / kBandRows;
  if (unit_bytes == 1) return metadata[lane + group / 8 * 2 + band] >> group % 8 * 4;
  return metadata[lane + group / 4] >> (band * 16 + group % 4 * 4);
}

// Where element (row, k) lies in a transposed factor of 16 elements per row.
std::size_t transposed_index(std::size_t row, std::size_t k) {
  return (row / kBandRows * 16 + k) * kBandRows + row % kBandRows;
}

}  // namespace

void finish_product(Form& form, Product& product) {
  if (product.a == Type::B1) {
    product.exclusive_or = required(form.take_one_of({"and", "xor"}), "it has no operator") == 1;
    form.take("popc");
  }
  product.saturates = product.d == Type::S32 && form.take("satfinite");
  if (product.d == Type::F64) form.take("rn");

  require(Product::element_bits(product.a) == Product::element_bits(product.b) &&
              can_accumulate(product.d, product.a) && can_accumulate(product.d, product.b) &&
              can_accumulate(product.c, product.a),
          "tilefuzz does not know its types");
  const auto [m, n, k] = product.shape;
  const int chunk_bytes = product.a == Type::F64 ? 32 : 16;
  const int max_depth_bytes = n == kBandRows ? 2 * Factor::kMaxRowBytes : Factor::kMaxRowBytes;
  require(m > 0 && n > 0 && k > 0 && (m == kBandRows || m % (2 * kBandRows) == 0) &&
              n % kBandRows == 0 && m <= kMaxLeftRows && n <= Factor::kMaxRows && k <= kMaxDepth &&
              m * n <= kMaxResultElements && product.depth_bytes() % chunk_bytes == 0 &&
              product.depth_bytes() <= max_depth_bytes,
          "tilefuzz does not know its shape");
}

bool take_sparse(Form& form, const Product& product) {
  if (!form.take_one_of({"sp", "sp::ordered_metadata"})) return false;
  const int depth_bytes = product.depth_bytes();
  require(product.shape.m == kSparseRows && (depth_bytes == 32 || depth_bytes == 64),
          "tilefuzz does not know its sparse shape");
  return true;
}

Type register_type(Type element) {
  return element == Type::F64 || element == Type::F32 ? element : Type::B32;
}

int register_count(Type element, int elements) {
  const int bits = Product::element_bits(element);
  return elements * bits / kWarpSize / std::max(bits, 32);
}

void bind_source_fragment(Form& form, int operand, Type element, int registers) {
  require_registers(form, operand, registers);
  form.decoder().source(operand, register_type(element));
}

void bind_destination_fragment(Form& form, int operand, Type element, int registers) {
  require_registers(form, operand, registers);
  form.decoder().destination(operand, register_type(element));
}

void read_fragment(const Warp& warp, const Slot* registers, int rows, int row_bytes,
                   TileOrder order, Factor& factor) {
  const auto read = registers->lane_bytes == sizeof(double) ? read_tiles<32> : read_tiles<16>;
  read(warp, registers, rows / kBandRows, row_bytes, order, factor.bytes.data());
}

void expand_sparse(const Product& product, const Row<std::uint32_t>& metadata, int selector,
                   Factor& a) {
  // Metadata counts in units of two bytes or one: half of a tf32, or a pair of 4-bit elements.
  const int unit_bytes = Product::element_bits(product.a) > 8 ? 2 : 1;
  const int groups = product.depth_bytes() / (4 * unit_bytes);
  const int first_lane = selector * groups / 4 % kLanesPerRow;

  std::array<std::byte, kSparseRows * Factor::kMaxRowBytes / 2> packed;
  std::memcpy(packed.data(), a.bytes.data(), packed.size());
  std::memset(a.bytes.data(), 0, 2 * packed.size());
  for (int unit = 0; unit < kSparseRows * groups * 2; ++unit) {
    const int group = unit / 2;
    const std::uint32_t places =
        group_metadata(metadata, first_lane, unit_bytes, group / groups, group % groups);
    const std::size_t place = 4 * group + (places >> unit % 2 * 2 & 3);
    const std::size_t from =
        a.transposed ? transposed_index(group / groups, unit % (2 * groups)) : unit;
    std::memcpy(&a.bytes[place * unit_bytes], &packed[from * unit_bytes], unit_bytes);
  }
  a.transposed = false;
}

}  // namespace tilefuzz::cpu::ops
