// D = A x B + C for one warp: what mma, wmma and wgmma have in common.
//
// Their fragment layouts (PTX ISA 9.7.14.5, 9.7.15.5.1) all follow from one fact. Lane l holds part
// l % 4 of row l / 4, so the 32 lanes of a register, side by side, are a row-major tile of 8 rows.
// A row of that tile is 16 bytes of A or B along K, or 8 columns of C and D. Where C has elements
// of 32 bits or more, two registers make the tile: one has the even columns and one the odd.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/ops/form.hpp"
#include "cpu/state/warp.hpp"

namespace tilefuzz::cpu::ops {

constexpr int kBandRows = 8;
constexpr int kLanesPerRow = kWarpSize / kBandRows;

// The largest shapes.
constexpr int kMaxResultElements = 16 * 256;
constexpr int kMaxLeftRows = 32;
constexpr int kMaxDepth = 256;

struct Product {
  ProductShape shape;  // of the warp's share; for a sparse A, K counts the zeros too
  Type a;              // E2M1 has a byte for each element, and E2M1x2 packs two into one
  Type b;
  Type c;
  Type d;
  bool saturates = false;     // .satfinite
  bool exclusive_or = false;  // .xor.popc; .and.popc is the ordinary product of bits

  // Of one row of A, or one column of B.
  int depth_bytes() const { return shape.k * element_bits(a) / 8; }

  static constexpr int element_bits(Type type) {
    if (type == Type::B1) return 1;
    if (type == Type::S4 || type == Type::U4 || type == Type::E2M1x2) return 4;
    if (type == Type::F16 || type == Type::BF16) return 16;
    if (type == Type::TF32 || type == Type::F32 || type == Type::S32) return 32;
    return type == Type::F64 ? 64 : 8;
  }
};

// Takes the modifiers of the product's arithmetic, and throws Unsupported unless multiply() can do
// it.
void finish_product(Form& form, Product& product);
// Takes .sp in either spelling.
bool take_sparse(Form& form, const Product& product);

// The packed elements of A, or of B's transpose, as consecutive bands of 8 rows.
struct Factor {
  static constexpr int kMaxRows = 256;
  static constexpr int kMaxRowBytes = 64;

  alignas(32) std::array<std::byte, std::size_t{kMaxRows} * kMaxRowBytes> bytes;
  bool transposed = false;  // a band is K runs of 8 elements, and not 8 runs of K
  bool negated = false;
  // K is cut into this many blocks, and each row has a scale for each. Both factors agree on it.
  int scale_count = 0;
  std::array<std::array<float, std::size_t{2} * kBandRows>, 4> scales;
};

// The type in which a fragment of such elements lies in registers.
Type register_type(Type element);
int register_count(Type element, int elements);

// Bind an operand that is a fragment of exactly `registers` registers.
void bind_source_fragment(Form& form, int operand, Type element, int registers);
void bind_destination_fragment(Form& form, int operand, Type element, int registers);

// A fragment lists its tiles in blocks of one band or two. In a block they go down, then along K.
enum class TileOrder : std::uint8_t { OneBand, TwoBands };

// The register that holds a band's tile number `chunk`, of `chunks`.
constexpr int register_of_tile(TileOrder order, int band, int chunk, int chunks) {
  return order == TileOrder::OneBand ? band * chunks + chunk
                                     : (band / 2 * chunks + chunk) * 2 + band % 2;
}

constexpr TileOrder order_of_a(int rows) {
  return rows > kBandRows ? TileOrder::TwoBands : TileOrder::OneBand;
}

void read_fragment(const Warp& warp, const Slot* registers, int rows, int row_bytes,
                   TileOrder order, Factor& factor);

// Turns the 16 rows of a sparse A, which hold half of their elements, into whole rows.
void expand_sparse(const Product& product, const Row<std::uint32_t>& metadata, int selector,
                   Factor& a);

// Without `c`, it is zero. The tiles of C and D go down first.
void multiply(Warp& warp, const Product& product, const Factor& a, const Factor& b, const Slot* c,
              const Slot* d, LaneMask lanes);

}  // namespace tilefuzz::cpu::ops
