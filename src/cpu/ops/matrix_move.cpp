// ldmatrix, stmatrix and movmatrix (PTX ISA 9.7.14.5.15-17). The lanes of a register, side by
// side, are an 8 x 8 matrix of 16-bit elements in row-major order.
#include <span>

#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/matrix_product.hpp"
#include "cpu/state/warp.hpp"

namespace tilefuzz::cpu::ops {
namespace {

using Matrix = std::array<std::array<std::uint16_t, kBandRows>, kBandRows>;
using Register = Row<std::uint32_t>;

// Interleaving the upper rows with the lower ones, three times over, transposes a matrix.
[[gnu::always_inline]] inline Matrix transpose(const Matrix& matrix) {
  using Line = std::uint16_t __attribute__((vector_size(sizeof matrix[0])));
  auto rows = std::bit_cast<std::array<Line, kBandRows>>(matrix);
  for (int round = 0; round < 3; ++round) {
    const std::array<Line, kBandRows> from = rows;
    for (std::size_t i = 0; i < kBandRows / 2; ++i) {
      rows[2 * i] = __builtin_shufflevector(from[i], from[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      rows[2 * i + 1] = __builtin_shufflevector(from[i], from[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
  return std::bit_cast<Matrix>(rows);
}

// Two rows are stored at once, since that is how they will be read.
[[gnu::always_inline]] inline void load_matrices(Warp& warp, const Op& op) {
  using Line = std::uint64_t __attribute__((vector_size(16)));
  using Pair = std::uint64_t __attribute__((vector_size(32)));
  std::byte* const* rows = warp.pointers[0].data();
  for (const Slot slot : std::span(op.destinations, op.destination_count)) {
    auto* pairs = reinterpret_cast<Pair*>(warp.bytes(slot));
    for (int pair = 0; pair < kBandRows / 2; ++pair, rows += 2) {
      pairs[pair] = __builtin_shufflevector(*reinterpret_cast<const Line*>(rows[0]),
                                            *reinterpret_cast<const Line*>(rows[1]), 0, 1, 2, 3);
    }
  }
}

template <bool Transposed>
TILEFUZZ_VECTOR_CLONES void ldmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  if (!Transposed && lanes == kAllLanes) return load_matrices(warp, op);
  for (int i = 0; i < op.destination_count; ++i) {
    Matrix matrix;
    for (int row = 0; row < kBandRows; ++row) {
      const int lane = i * kBandRows + row;
      if (lanes == kAllLanes || has_lane(lanes, lane)) {
        std::memcpy(&matrix[row], warp.pointers[0][lane], sizeof matrix[row]);
      } else {
        matrix[row] = {};
      }
    }
    warp.write(op.destinations[i], std::bit_cast<Register>(Transposed ? transpose(matrix) : matrix),
               lanes);
  }
}

template <bool Transposed>
void stmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  for (int i = 0; i < op.source_count; ++i) {
    auto matrix = std::bit_cast<Matrix>(warp.row<std::uint32_t>(op.sources[i]));
    if (Transposed) matrix = transpose(matrix);
    for (int row = 0; row < kBandRows; ++row) {
      const int lane = i * kBandRows + row;
      if (has_lane(lanes, lane))
        std::memcpy(warp.pointers[0][lane], &matrix[row], sizeof matrix[row]);
    }
  }
}

void movmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  const auto matrix = std::bit_cast<Matrix>(warp.row<std::uint32_t>(op.sources[0]));
  warp.write(op.destinations[0], std::bit_cast<Register>(transpose(matrix)), lanes);
}

}  // namespace

Handler decode_matrix_move(Form& form) {
  form.take_sync_aligned();
  const bool has_halves = form.take("m8n8") && form.take("b16");
  const bool transposed = form.take("trans");
  if (form.is("movmatrix")) {
    form.bind(Type::B32, {Type::B32});
    return transposed && has_halves ? movmatrix : nullptr;
  }
  form.take_one_of({"shared", "shared::cta"});
  const int matrices = 1 << required(form.take_one_of({"x1", "x2", "x4"}), "it has no count");
  if (!has_halves) return decode_matrix_byte_move(form, matrices, transposed);
  if (form.is("ldmatrix")) {
    bind_destination_fragment(form, 0, Type::B16, matrices);
    return transposed ? ldmatrix<true> : ldmatrix<false>;
  }
  bind_source_fragment(form, 1, Type::B16, matrices);
  return transposed ? stmatrix<true> : stmatrix<false>;
}

}  // namespace tilefuzz::cpu::ops
