// wmma (PTX ISA 9.7.14.4). PTX does not say which lane holds which element, so the layouts here are
// those of mma, tile after tile.
#include <algorithm>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {
namespace {

// An f16 factor has this many registers whatever its size, and repeats its elements to fill them.
constexpr int kF16FactorRegisters = 8;

enum class Role : std::uint8_t { A, B, Accumulator };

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

  // Calls visit(register, byte within it, byte in memory, size) for each piece of the fragment.
  template <typename Visit>
  void for_each_piece(int registers, std::size_t stride, LaneMask lanes, Visit visit) const {
    const int lane_bits = std::max<int>(element_bits, 32);
    const int per_lane = lane_bits / element_bits;
    const int distinct = rows * columns / per_lane / kWarpSize;
    const int run = row_major ? per_lane : 1;
    for (int index = 0; index < registers; ++index) {
      const Cell first = first_cell(index % distinct, per_lane);
      for (const int lane : EachLane(lanes)) {
        const std::size_t row = first.row + lane / kLanesPerRow;
        for (int i = 0; i < per_lane; i += run) {
          const std::size_t column = first.column + lane % kLanesPerRow * first.lane_step + i;
          const std::size_t element = row_major ? row * stride + column : column * stride + row;
          visit(index, (lane * lane_bits + i * element_bits) / 8, element * element_bits / 8,
                run * element_bits / 8);
        }
      }
    }
  }

 private:
  // The first element that lane 0 holds in a register, and how many columns on lane 1 starts.
  struct Cell {
    int row;
    int column;
    int lane_step;
  };

  Cell first_cell(int index, int per_lane) const {
    const int bands = rows / kBandRows;
    if (role == Role::Accumulator) {
      const int per_tile = 2 / per_lane;
      const int tile = index / per_tile;
      return {tile % bands * kBandRows, tile / bands * kBandRows + index % per_tile, 2};
    }
    const int width = kLanesPerRow * per_lane;
    const int chunks = columns / width;
    if (role == Role::A) return {index % bands * kBandRows, index / bands * width, per_lane};
    return {index / chunks * kBandRows, index % chunks * width, per_lane};
  }
};

// The stride is the last source.
std::size_t stride_of(const Warp& warp, const Op& op, LaneMask lanes) {
  return warp.row<std::uint32_t>(op.sources[op.source_count - 1])[first_lane(lanes)];
}

void load(Warp& warp, const Op& op, LaneMask lanes) {
  const std::byte* matrix = warp.pointers[0][first_lane(lanes)];
  op.options<Transfer>().for_each_piece(
      op.destination_count, stride_of(warp, op, lanes), lanes,
      [&](int index, int in_register, std::size_t in_memory, int size_bytes) {
        std::memcpy(warp.bytes(op.destinations[index]) + in_register, matrix + in_memory,
                    size_bytes);
      });
}

void store(Warp& warp, const Op& op, LaneMask lanes) {
  std::byte* matrix = warp.pointers[0][first_lane(lanes)];
  op.options<Transfer>().for_each_piece(
      op.source_count - 1, stride_of(warp, op, lanes), lanes,
      [&](int index, int in_register, std::size_t in_memory, int size_bytes) {
        std::memcpy(matrix + in_memory, warp.bytes(op.sources[index]) + in_register, size_bytes);
      });
}

void multiply_fragments(Warp& warp, const Op& op, LaneMask lanes) {
  const auto product = op.options<Product>();
  const auto [m, n, k] = product.shape;
  const Slot* b_registers = op.sources + factor_registers(product.a, m * k);
  const Slot* c_registers = b_registers + factor_registers(product.b, n * k);
  Factor a;
  Factor b;
  read_fragment(warp, op.sources, m, product.depth_bytes(), TileOrder::DownFirst, a);
  read_fragment(warp, b_registers, n, product.depth_bytes(), TileOrder::AlongFirst, b);
  multiply(warp, product, a, b, c_registers, op.destinations, lanes);
}

Handler decode_transfer(Form& form, bool loads) {
  const int matrix = required(form.take_one_of({"a", "b", "c", "d"}), "it names no matrix");
  const auto role = static_cast<Role>(std::min(matrix, 2));
  const auto [m, n, k] = form.take_shape();
  const Type element = form.take_type();
  const bool is_row = required(form.take_one_of({"row", "col"}), "it has no layout") == 0;
  form.take_one_of({"global", "shared", "shared::cta"});
  const Transfer transfer{role, is_row != (role == Role::B),
                          static_cast<std::uint8_t>(Product::element_bits(element)),
                          role == Role::B ? n : m, role == Role::Accumulator ? n : k};
  const int elements = transfer.rows * transfer.columns;
  require(transfer.rows % kBandRows == 0 && register_count(element, elements) > 0 &&
              (transfer.row_major || transfer.element_bits >= 8),
          "its shape is unknown");
  form.decoder().options(transfer);

  const int registers = role == Role::Accumulator ? register_count(element, elements)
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
  return loads ? load : store;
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
  finish_product(form, product);
  form.decoder().options(product);

  const auto [m, n, k] = product.shape;
  bind_destination_fragment(form, 0, product.d, register_count(product.d, m * n));
  bind_source_fragment(form, 1, product.a, factor_registers(product.a, m * k));
  bind_source_fragment(form, 2, product.b, factor_registers(product.b, n * k));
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
