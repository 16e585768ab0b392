// wgmma (PTX ISA 9.7.15). Each warp of the warpgroup computes its own 16 rows when it issues the
// instruction. Its fence and its groups are in fence.cpp.
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/half_product.hpp"
#include "ptx/isa/matrix_descriptor.hpp"

namespace tilefuzz::cpu::ops {
namespace {

constexpr int kRowsPerWarp = 16;
constexpr int kStoredDepthBytes = 32;  // of a row of A, sparse or not
constexpr int kRegistersOfA = 4;

// The sources are B's descriptor, scale-d, the metadata, the accumulator, and then A.
enum Source : std::uint8_t { kDescriptorOfB, kScaleD, kMetadata, kAccumulator };

struct FactorMode {
  bool transposed;
  bool negated;
};

struct Wgmma {
  Product product;
  FactorMode a;
  FactorMode b;
  bool a_in_registers;
  bool is_sparse;
  std::uint8_t selector;
};

// Copies `rows` rows of a matrix in shared memory, from `first_row`, one 16-byte chunk at a time.
void read_shared(const Warp& warp, std::uint64_t descriptor, std::uint32_t first_row,
                 std::uint32_t rows, std::uint32_t row_bytes, Factor& factor) {
  const ptx::MatrixDescriptor matrix = ptx::decode_descriptor(descriptor);
  std::byte* to = factor.bytes.data();
  const auto copy_chunk = [&](std::uint32_t line, std::uint32_t byte) {
    const std::uint32_t address = ptx::line_address(matrix, factor.transposed, line, byte);
    std::memcpy(to, warp.shared + address % kSharedSpanBytes, ptx::kChunkBytes);
    to += ptx::kChunkBytes;
  };
  if (factor.transposed) {
    // Only 16-bit elements can be transposed, so a chunk is one run of a band.
    constexpr std::uint32_t kElementBytes = 2;
    for (std::uint32_t row = first_row; row < first_row + rows; row += kBandRows) {
      for (std::uint32_t k = 0; k < row_bytes / kElementBytes; ++k)
        copy_chunk(k, row * kElementBytes);
    }
  } else {
    for (std::uint32_t row = first_row; row < first_row + rows; ++row) {
      for (std::uint32_t byte = 0; byte < row_bytes; byte += ptx::kChunkBytes)
        copy_chunk(row, byte);
    }
  }
}

void wgmma(Warp& warp, const Op& op, LaneMask lanes) {
  const auto options = op.options<Wgmma>();
  const Product& product = options.product;
  const auto descriptor = [&](Slot slot) {
    return warp.row<std::uint64_t>(slot)[first_lane(lanes)];
  };

  Factor a;
  a.transposed = options.a.transposed;
  a.negated = options.a.negated;
  const Slot* a_sources = op.sources + kAccumulator + op.destination_count;
  if (options.a_in_registers) {
    read_fragment(warp, a_sources, kRowsPerWarp, kStoredDepthBytes, TileOrder::TwoBands, a);
  } else {
    read_shared(warp, descriptor(*a_sources), warp.index % kWarpsPerGroup * kRowsPerWarp,
                kRowsPerWarp, kStoredDepthBytes, a);
  }
  if (options.is_sparse) {
    expand_sparse(product, warp.row<std::uint32_t>(op.sources[kMetadata]), options.selector, a);
  }

  Factor b;
  b.transposed = options.b.transposed;
  b.negated = options.b.negated;
  read_shared(warp, descriptor(op.sources[kDescriptorOfB]), 0, product.shape.n,
              product.depth_bytes(), b);

  const bool accumulates = (warp.predicate(op.sources[kScaleD]) & lanes) != 0;
  multiply(warp, product, a, b, accumulates ? op.sources + kAccumulator : nullptr, op.destinations,
           lanes);
}

void half_wgmma(Warp& warp, const Op& op, LaneMask lanes) {
  if (lanes != kAllLanes) return wgmma(warp, op, lanes);
  const auto options = op.options<Wgmma>();
  const auto descriptor = [&](Slot slot) { return warp.row<std::uint64_t>(slot)[0]; };
  const Slot* a_sources = op.sources + kAccumulator + op.destination_count;
  const HalfFactor a = options.a_in_registers ? HalfFactor{.registers = a_sources}
                                              : HalfFactor{.descriptor = descriptor(*a_sources)};
  const HalfFactor b{.descriptor = descriptor(op.sources[kDescriptorOfB]),
                     .transposed = options.b.transposed};
  const bool accumulates = warp.predicate(op.sources[kScaleD]) != 0;
  multiply_half_tiles(warp, options.product, a, b,
                      accumulates ? op.sources + kAccumulator : nullptr, op.destinations);
}

Product take_product(Form& form) {
  Product product{.shape = form.take_shape()};
  require(product.shape.m == kWarpsPerGroup * kRowsPerWarp, "tilefuzz does not know its shape");
  product.shape.m = kRowsPerWarp;
  for (Type* type : {&product.d, &product.a, &product.b}) *type = form.take_type();
  product.c = product.d;
  finish_product(form, product);
  return product;
}

// Floats have a sign for each factor, and 16-bit floats a transpose for each that is in memory.
void read_factor_modes(const Form& form, int operand, Wgmma& options) {
  if (options.product.d != Type::S32) {
    options.a.negated = form.literal(operand++) < 0;
    options.b.negated = form.literal(operand++) < 0;
  }
  if (Product::element_bits(options.product.a) == 16) {
    options.a.transposed = !options.a_in_registers && form.literal(operand++) != 0;
    options.b.transposed = form.literal(operand++) != 0;
  }
  form.require_operands(operand);
}

Handler decode_multiply(Form& form) {
  Decoder& decoder = form.decoder();
  Wgmma options{.product = take_product(form)};
  const Product& product = options.product;
  options.a_in_registers = decoder.operand(1).kind == ptx::Operand::Kind::Vector;
  options.is_sparse = take_sparse(form, product);
  require(product.depth_bytes() == (options.is_sparse ? 2 : 1) * kStoredDepthBytes,
          "tilefuzz does not know its shape");
  const int scale_d = options.is_sparse ? 5 : 3;
  read_factor_modes(form, scale_d + 1, options);

  const int accumulators = register_count(product.d, product.shape.m * product.shape.n);
  bind_destination_fragment(form, 0, product.d, accumulators);
  decoder.source(2, Type::B64);
  decoder.source(scale_d, Type::Pred);
  if (options.is_sparse) {
    decoder.source(3, Type::B32);
    options.selector = static_cast<std::uint8_t>(form.literal(4));
  } else {
    form.bind_literal(0, Type::B32);
  }
  bind_source_fragment(form, 0, product.c, accumulators);
  if (options.a_in_registers) {
    bind_source_fragment(form, 1, product.a, kRegistersOfA);
  } else {
    decoder.source(1, Type::B64);
  }
  decoder.options(options);
  const bool is_plain =
      !options.is_sparse && !options.a.transposed && !options.a.negated && !options.b.negated;
  return is_plain && is_half_product(product) ? half_wgmma : wgmma;
}

}  // namespace

Handler decode_wgmma(Form& form) {
  form.take_sync_aligned();
  return form.take("mma_async") ? decode_multiply(form) : nullptr;
}

}  // namespace tilefuzz::cpu::ops
