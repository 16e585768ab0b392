// wmma (PTX ISA 9.7.14.4). PTX does not say which lane holds which element, yet programs rely on
// it, so the layouts are those of an H100: the tiles of mma, one after another. The shape m8n32k16
// is m32n8k16 transposed, with A and B in each other's place.
#include <algorithm>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {
namespace {

// An f16 factor has this many registers whatever its size, and repeats its elements to fill them.
constexpr int kF16FactorRegisters = 8;

enum class Role : std::uint8_t { A, B, Accumulator };

bool is_transposed(ProductShape shape) { return shape.n > shape.m; }

int factor_registers(Type element, int elements) {
  return element == Type::F16 ? kF16FactorRegisters : register_count(element, elements);
}

// A matrix in memory and its fragment. B is seen as its transpose, so that its rows run along K.
struct Transfer {
  Role role;
  bool row_major;
  std::uint8_t element_bits;
  std::uint16_t rows;
  std::uint16_t columns;

  int elements_per_lane() const { return std::max(32 / element_bits, 1); }  // in one register
  int piece_bytes() const { return (row_major ? elements_per_lane() : 1) * element_bits / 8; }
};

// Calls visit(register, row, column) with the first element that lane 0 holds in each register.
template <typename Visit>
void for_each_register(const Transfer& transfer, Visit visit) {
  const int bands = transfer.rows / kBandRows;
  const bool is_factor = transfer.role != Role::Accumulator;
  const int width = is_factor ? kLanesPerRow * transfer.elements_per_lane() : kBandRows;
  const int chunks = transfer.columns / width;
  const int per_tile = width / kLanesPerRow / transfer.elements_per_lane();
  const TileOrder order = transfer.role == Role::B ? TileOrder::OneBand : order_of_a(transfer.rows);
  for (int band = 0; band < bands; ++band) {
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const int tile = register_of_tile(order, band, chunk, chunks);
      for (int i = 0; i < per_tile; ++i)
        visit(tile * per_tile + i, band * kBandRows, chunk * width + i);
    }
  }
}

// The stride is the last source, and a piece is what lies in one run in a lane and in memory.
template <bool Loads, std::size_t PieceBytes>
void transfer_pieces(Warp& warp, const Op& op, LaneMask lanes) {
  const auto transfer = op.options<Transfer>();
  const std::size_t stride =
      warp.row<std::uint32_t>(op.sources[op.source_count - 1])[first_lane(lanes)];
  const std::size_t row_bits = transfer.element_bits * (transfer.row_major ? stride : 1);
  const std::size_t column_bits = transfer.element_bits * (transfer.row_major ? 1 : stride);
  const std::size_t lane_columns =
      transfer.role == Role::Accumulator ? 2 : transfer.elements_per_lane();
  constexpr std::size_t kLaneBytes = std::max(PieceBytes, sizeof(std::uint32_t));

  for_each_register(transfer, [&](int index, std::size_t row, std::size_t column) {
    std::byte* fragment = warp.bytes(Loads ? op.destinations[index] : op.sources[index]);
    std::byte* tile =
        warp.pointers[0][first_lane(lanes)] + (row * row_bits + column * column_bits) / 8;
    for (const int lane : EachLane(lanes)) {
      std::byte* first =
          tile +
          (lane / kLanesPerRow * row_bits + lane % kLanesPerRow * lane_columns * column_bits) / 8;
      for (std::size_t i = 0; i < kLaneBytes / PieceBytes; ++i) {
        std::byte* in_lane = fragment + lane * kLaneBytes + i * PieceBytes;
        std::byte* in_memory = first + i * column_bits / 8;
        std::memcpy(Loads ? in_lane : in_memory, Loads ? in_memory : in_lane, PieceBytes);
      }
    }
  });
}

template <std::size_t PieceBytes>
void load(Warp& warp, const Op& op, LaneMask lanes) {
  transfer_pieces<true, PieceBytes>(warp, op, lanes);
  const auto transfer = op.options<Transfer>();
  const int distinct = transfer.rows * transfer.columns / transfer.elements_per_lane() / kWarpSize;
  for (int i = distinct; i < op.destination_count; ++i) {
    warp.write(op.destinations[i], warp.row<std::uint32_t>(op.destinations[i - distinct]), lanes);
  }
}

Handler transfer_handler(bool loads, int piece_bytes) {
  if (piece_bytes == 1) return loads ? load<1> : nullptr;
  if (piece_bytes == 2) return loads ? load<2> : transfer_pieces<false, 2>;
  if (piece_bytes == 4) return loads ? load<4> : transfer_pieces<false, 4>;
  return loads ? load<8> : transfer_pieces<false, 8>;
}

void multiply_fragments(Warp& warp, const Op& op, LaneMask lanes) {
  const auto product = op.options<Product>();
  const auto [m, n, k] = product.shape;
  const Slot* b_registers = op.sources + factor_registers(product.a, m * k);
  const Slot* c_registers = b_registers + factor_registers(product.b, n * k);
  Factor a;
  Factor b;
  read_fragment(warp, op.sources, m, product.depth_bytes(), order_of_a(m), a);
  read_fragment(warp, b_registers, n, product.depth_bytes(), TileOrder::OneBand, b);
  multiply(warp, product, a, b, c_registers, op.destinations, lanes);
}

Transfer take_transfer(Form& form, Type element) {
  const int matrix = required(form.take_one_of({"a", "b", "c", "d"}), "it names no matrix");
  auto role = static_cast<Role>(std::min(matrix, 2));
  bool is_row = required(form.take_one_of({"row", "col"}), "it has no layout") == 0;
  ProductShape shape = form.take_shape();
  if (is_transposed(shape)) {
    std::swap(shape.m, shape.n);
    is_row = !is_row;
    if (role != Role::Accumulator) role = role == Role::A ? Role::B : Role::A;
  }
  return {.role = role,
          .row_major = is_row != (role == Role::B),
          .element_bits = static_cast<std::uint8_t>(Product::element_bits(element)),
          .rows = role == Role::B ? shape.n : shape.m,
          .columns = role == Role::Accumulator ? shape.n : shape.k};
}

Handler decode_transfer(Form& form, bool loads) {
  form.take_one_of({"global", "shared", "shared::cta"});
  const Type element = form.take_type();
  const Transfer transfer = take_transfer(form, element);
  const int elements = transfer.rows * transfer.columns;
  require((transfer.rows == 8 || transfer.rows % 16 == 0) &&
              register_count(element, elements) > 0 && transfer.piece_bytes() > 0 &&
              (transfer.role != Role::Accumulator || transfer.element_bits >= 16),
          "tilefuzz does not know its shape");
  form.decoder().options(transfer);

  const int registers = transfer.role == Role::Accumulator ? register_count(element, elements)
                                                           : factor_registers(element, elements);
  if (loads) {
    bind_destination_fragment(form, 0, element, registers);
  } else {
    bind_source_fragment(form, 1, element, registers);
  }
  if (form.decoder().operand_count() > 2) {
    form.decoder().source(2, Type::U32);
  } else {
    form.bind_literal(transfer.row_major ? transfer.columns : transfer.rows, Type::U32);
  }
  return transfer_handler(loads, transfer.piece_bytes());
}

Handler decode_multiply(Form& form) {
  // A fragment is the same whichever layout it was loaded from.
  form.take_one_of({"row", "col"});
  form.take_one_of({"row", "col"});
  Product product{.shape = form.take_shape(), .a = Type::F16, .b = Type::F16};
  const bool names_factors = form.decoder().instruction().types().size() > 2;
  product.d = form.take_type();
  if (names_factors) {
    product.a = form.take_type();
    product.b = form.take_type();
  }
  product.c = form.take_type();
  const bool swaps = is_transposed(product.shape);
  if (swaps) {
    std::swap(product.shape.m, product.shape.n);
    std::swap(product.a, product.b);
  }
  finish_product(form, product);
  form.decoder().options(product);

  const auto [m, n, k] = product.shape;
  bind_destination_fragment(form, 0, product.d, register_count(product.d, m * n));
  bind_source_fragment(form, swaps ? 2 : 1, product.a, factor_registers(product.a, m * k));
  bind_source_fragment(form, swaps ? 1 : 2, product.b, factor_registers(product.b, n * k));
  bind_source_fragment(form, 3, product.c, register_count(product.c, m * n));
  return multiply_fragments;
}

}  // namespace

Handler decode_wmma(Form& form) {
  form.take_sync_aligned();
  if (form.take("mma")) return decode_multiply(form);
  if (form.take("load")) return decode_transfer(form, true);
  return form.take("store") ? decode_transfer(form, false) : nullptr;
}

}  // namespace tilefuzz::cpu::ops
