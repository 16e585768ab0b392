// ldmatrix, stmatrix and movmatrix (PTX ISA 9.7.14.5.15-17). The lanes of a register, side by
// side, are an 8 x 8 matrix of 16-bit elements in row-major order.
#include "cpu/exec/warp.hpp"
#include "cpu/ops/compute_families.hpp"
#include "cpu/ops/matrix_product.hpp"

namespace tilefuzz::cpu::ops {
namespace {

using Matrix = std::array<std::array<std::uint16_t, kBandRows>, kBandRows>;
using Register = Row<std::uint32_t>;

Matrix transpose(const Matrix& matrix) {
  Matrix result;
  for (int row = 0; row < kBandRows; ++row) {
    for (int column = 0; column < kBandRows; ++column) result[row][column] = matrix[column][row];
  }
  return result;
}

template <bool Transposed>
void ldmatrix(Warp& warp, const Op& op, LaneMask lanes) {
  for (int i = 0; i < op.destination_count; ++i) {
    Matrix matrix{};
    for (int row = 0; row < kBandRows; ++row) {
      const int lane = i * kBandRows + row;
      if (has_lane(lanes, lane))
        std::memcpy(&matrix[row], warp.pointers[0][lane], sizeof matrix[row]);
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
  if (!form.take("m8n8") || !form.take("b16")) return nullptr;
  const bool transposed = form.take("trans");
  if (form.is("movmatrix")) {
    form.bind(Type::B32, {Type::B32});
    return transposed ? movmatrix : nullptr;
  }
  form.take_one_of({"shared", "shared::cta"});
  const int matrices = 1 << required(form.take_one_of({"x1", "x2", "x4"}), "it has no count");
  if (form.is("ldmatrix")) {
    bind_destination_fragment(form, 0, Type::B16, matrices);
    return transposed ? ldmatrix<true> : ldmatrix<false>;
  }
  bind_source_fragment(form, 1, Type::B16, matrices);
  return transposed ? stmatrix<true> : stmatrix<false>;
}

}  // namespace tilefuzz::cpu::ops
