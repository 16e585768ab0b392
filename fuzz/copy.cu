// Copies a pitched matrix with vector accesses, and the end of each row with predicated ones.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/matrix.cuh"

namespace tf = tilefuzz;

// A warp copies UNROLL vectors for each lane from one row, and loads them all before it stores any.
template <class T, int VEC, int UNROLL>
__global__ void copy_rows(Matrix<const T> from, Matrix<T> to) {
  using Piece = Vector<T, VEC>;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int first_col = (blockIdx.x * UNROLL * kWarpSize + threadIdx.x) * VEC;
  if (row >= from.rows) return;

  Piece pieces[UNROLL];
#pragma unroll
  for (int i = 0; i < UNROLL; ++i) {
    const int col = first_col + i * kWarpSize * VEC;
    if (col + VEC <= from.cols) pieces[i] = *reinterpret_cast<const Piece*>(&from(row, col));
  }
#pragma unroll
  for (int i = 0; i < UNROLL; ++i) {
    const int col = first_col + i * kWarpSize * VEC;
    if (col + VEC <= from.cols) {
      *reinterpret_cast<Piece*>(&to(row, col)) = pieces[i];
    } else {
#pragma unroll 1
      for (int tail = col; tail < from.cols; ++tail) to(row, tail) = from(row, tail);
    }
  }
}

// Every row of both matrices must be aligned for a vector.
template <class T, int VEC, int UNROLL>
void copy(Matrix<const T> from, Matrix<T> to, int warps) {
  const dim3 grid = grid_of_tiles(from, warps, UNROLL * kWarpSize * VEC);
  copy_rows<T, VEC, UNROLL><<<grid, dim3(kWarpSize, warps)>>>(from, to);
}

TILEFUZZ_TARGET(copy, TILEFUZZ_TYPES(T, uint8_t, half, float), TILEFUZZ_VALUES(VEC, 1, 2, 4, 8, 16),
                TILEFUZZ_VALUES(UNROLL, 1, 2), TILEFUZZ_WHERE(VEC * sizeof(T) <= 16))(tf::Case& c) {
  constexpr int kTileCols = UNROLL * kWarpSize * VEC;
  const int warps = c.size("warps", 1, 8);
  const int rows = c.size("rows", 1, warps + 2, tf::tile(warps));
  const int cols = c.size("cols", 1, 2 * kTileCols + 1, tf::tile(kTileCols));
  auto from = c.input<T>("from", {rows, cols}, tf::pitched(VEC), tf::align(VEC * sizeof(T)));
  auto to = c.output<T>("to", {rows, cols}, tf::pitched(VEC), tf::align(VEC * sizeof(T)));
  copy<T, VEC, UNROLL>(from, to, warps);
  c.expect_equal(to, from.host());
}
