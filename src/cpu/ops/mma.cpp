// mma and mma.sp (PTX ISA 9.7.14.5, 9.7.14.6).
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/float_formats.hpp"
#include "cpu/ops/half_product.hpp"
#include "cpu/ops/mma_scales.hpp"

namespace tilefuzz::cpu::ops {
namespace {

// The sources are the fragments of A, B and C, then the metadata of a sparse A, then any scales.
struct Mma {
  Product product;
  std::uint8_t first_b;
  std::uint8_t first_c;
  bool is_sparse;
  std::uint8_t selector;
  Scaling scaling;
};

void mma(Warp& warp, const Op& op, LaneMask lanes) {
  const auto [product, first_b, first_c, is_sparse, selector, scaling] = op.options<Mma>();
  const Slot* scales = op.sources + op.source_count - (scaling.count == 0 ? 0 : Scaling::kSources);
  const int depth_bytes = product.depth_bytes();
  Factor a;
  Factor b;
  read_fragment(warp, op.sources, product.shape.m, is_sparse ? depth_bytes / 2 : depth_bytes,
                order_of_a(product.shape.m), a);
  if (is_sparse) expand_sparse(product, warp.row<std::uint32_t>(scales[-1]), selector, a);
  if (scaling.count != 0) read_scales(warp, scales, scaling, a, b);
  read_fragment(warp, op.sources + first_b, product.shape.n, depth_bytes, TileOrder::OneBand, b);
  multiply(warp, product, a, b, op.sources + first_c, op.destinations, lanes);
}

void half_mma(Warp& warp, const Op& op, LaneMask lanes) {
  const Slot* c = op.sources + op.options<Mma>().first_c;
  const auto is_overwritten_early = [&](const Slot& slot) {
    return warp.bytes(slot) == warp.bytes(op.destinations[0]) ||
           warp.bytes(slot) == warp.bytes(op.destinations[1]);
  };
  if (lanes != kAllLanes || is_overwritten_early(c[2]) || is_overwritten_early(c[3]))
    return mma(warp, op, lanes);
  multiply_half_fragments(warp, op.options<Mma>().product, op.sources, op.destinations);
}

// m8n8k4 on f16 is unlike the other shapes: the warp computes four products, each on the lanes of
// one quad and of the quad 16 lanes above it (PTX ISA 9.7.14.5.1).
namespace quad_pair {

constexpr int kSide = 8;
constexpr int kDepth = 4;
constexpr int kFirstB = 2;
constexpr int kFirstC = 4;

struct Layouts {
  Type c;
  Type d;
  bool a_along_k;
  bool b_along_k;
};

struct Cell {
  int row;
  int column;
};

float element(const Warp& warp, const Slot* registers, Type type, int lane, int index) {
  if (type == Type::F32) return warp.row<float>(registers[index])[lane];
  return f16_to_float(warp.row<std::uint32_t>(registers[index / 2])[lane] >> index % 2 * 16);
}

// Element (row, k) of A, or of B's transpose, in the product that `lane` belongs to.
float factor(const Warp& warp, const Slot* registers, bool along_k, int lane, int row, int k) {
  const int quad = (lane & 0b1100) + row / 4 * 16;
  return along_k ? element(warp, registers, Type::F16, quad + row % 4, k)
                 : element(warp, registers, Type::F16, quad + k, row % 4);
}

Cell accumulator_cell(Type type, int lane, int i) {
  const int first_row = lane / 16 * 4;
  if (type == Type::F16) return {first_row + lane % 4, i};
  return {first_row + (lane & 1) + (i & 2), (i & 4) + (lane & 2) + (i & 1)};
}

void mma(Warp& warp, const Op& op, LaneMask lanes) {
  const auto layouts = op.options<Layouts>();
  std::array<std::array<std::array<float, kSide>, kSide>, 4> sums{};
  for (int lane = 0; lane < kWarpSize; ++lane) {
    for (int i = 0; i < kSide; ++i) {
      const auto [row, column] = accumulator_cell(layouts.c, lane, i);
      float sum = element(warp, op.sources + kFirstC, layouts.c, lane, i);
      for (int k = 0; k < kDepth; ++k) {
        sum += factor(warp, op.sources, layouts.a_along_k, lane, row, k) *
               factor(warp, op.sources + kFirstB, layouts.b_along_k, lane, column, k);
      }
      sums[lane / 4 % 4][row][column] = sum;
    }
  }
  for (int index = 0; index < op.destination_count; ++index) {
    Row<std::uint32_t> results;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto sum = [&](int i) {
        const auto [row, column] = accumulator_cell(layouts.d, lane, i);
        return sums[lane / 4 % 4][row][column];
      };
      results[lane] = layouts.d == Type::F32
                          ? std::bit_cast<std::uint32_t>(sum(index))
                          : nearest_f16(sum(2 * index)) | nearest_f16(sum(2 * index + 1)) << 16;
    }
    warp.write(op.destinations[index], results, lanes);
  }
}

Handler decode(Form& form, const Product& product) {
  const bool a_along_k = form.take_one_of({"row", "col"}) == 0;
  const bool b_along_k = form.take_one_of({"row", "col"}) == 1;
  for (const Type type : {product.c, product.d}) {
    require(type == Type::F16 || type == Type::F32, "tilefuzz does not know its types");
  }
  form.decoder().options(Layouts{product.c, product.d, a_along_k, b_along_k});
  bind_destination_fragment(form, 0, product.d, register_count(product.d, 4 * kSide * kSide));
  bind_source_fragment(form, 1, Type::F16, kFirstB);
  bind_source_fragment(form, 2, Type::F16, kFirstC - kFirstB);
  bind_source_fragment(form, 3, product.c, register_count(product.c, 4 * kSide * kSide));
  return mma;
}

}  // namespace quad_pair
}  // namespace

Handler decode_mma(Form& form) {
  form.take_sync_aligned();
  Product product{.shape = form.take_shape()};
  for (Type* type : {&product.d, &product.a, &product.b, &product.c}) *type = form.take_type();
  if (product.shape == ProductShape{8, 8, 4} && product.a == Type::F16) {
    return quad_pair::decode(form, product);
  }
  require(form.take_one_of({"row", "col"}) == 0 && form.take("col"),
          "its layouts are not .row.col");
  const Scaling scaling = take_kind(form, product);
  finish_product(form, product);

  const bool is_sparse = take_sparse(form, product);
  const auto [m, n, k] = product.shape;
  const int a_registers = register_count(product.a, is_sparse ? m * k / 2 : m * k);
  const int b_registers = register_count(product.b, n * k);
  const int unscaled_operands = is_sparse ? 6 : 4;
  form.require_operands(unscaled_operands + (scaling.count == 0 ? 0 : 4));
  bind_destination_fragment(form, 0, product.d, register_count(product.d, m * n));
  bind_source_fragment(form, 1, product.a, a_registers);
  bind_source_fragment(form, 2, product.b, b_registers);
  bind_source_fragment(form, 3, product.c, register_count(product.c, m * n));
  if (is_sparse) form.decoder().source(4, Type::B32);
  if (scaling.count != 0) bind_scales(form, unscaled_operands);
  form.decoder().options(Mma{product, static_cast<std::uint8_t>(a_registers),
                             static_cast<std::uint8_t>(a_registers + b_registers), is_sparse,
                             static_cast<std::uint8_t>(is_sparse ? form.literal(5) : 0), scaling});
  const bool is_plain = !is_sparse && scaling.count == 0 && n == kBandRows;
  return is_plain && is_half_product(product) ? half_mma : mma;
}

}  // namespace tilefuzz::cpu::ops
