// Copies a matrix into a wider one through a ring of cp.async stages, which fill with zeros.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/cp_async.cuh"

namespace tf = tilefuzz;

// A block walks along a band of rows, with STAGES - 1 tiles on their way while it stores one.
template <class T, int BYTES, int STAGES>
__global__ void pad_rows(Matrix<const T> from, Matrix<T> to, int tile_rows, int tile_cols) {
  extern __shared__ __align__(16) std::uint8_t stages[];
  const TileLayout layout = TileLayout::packed(tile_cols * sizeof(T));
  const int row0 = blockIdx.x * tile_rows;
  const int tiles = ceil_div(to.cols, tile_cols);

  const auto stage_of = [&](int tile) {
    return SharedTile<T>{stages + tile % STAGES * layout.size_bytes(tile_rows), tile_rows,
                         tile_cols, layout};
  };
  // Past the last tile the group is empty, so that the count of pending groups stays the same.
  const auto fetch = [&](int tile) {
    if (tile < tiles) load_async<BYTES>(stage_of(tile), from, row0, tile * tile_cols);
    cp_async_commit();
  };

#pragma unroll 1
  for (int tile = 0; tile < STAGES - 1; ++tile) fetch(tile);
  for (int tile = 0; tile < tiles; ++tile) {
    cp_async_wait<STAGES - 2>();
    __syncthreads();  // This tile has arrived for all, and all are done with the one before.
    fetch(tile + STAGES - 1);
    stage_of(tile).store(to, row0, tile * tile_cols);
  }
}

// Every row of `from`, and of a tile, must be aligned to BYTES.
template <class T, int BYTES, int STAGES>
void copy_async(Matrix<const T> from, Matrix<T> to, int tile_rows, int tile_cols, int warps) {
  const int shared_bytes = STAGES * tile_rows * tile_cols * sizeof(T);
  pad_rows<T, BYTES, STAGES><<<ceil_div(to.rows, tile_rows), warps * kWarpSize, shared_bytes>>>(
      from, to, tile_rows, tile_cols);
}

template <class T>
tf::Tensor<T> padded_rows(const tf::View<T>& matrix, const tf::Shape& shape) {
  tf::Tensor<T> result(shape);
  for (int row = 0; row < matrix.size(0); ++row) {
    for (int col = 0; col < matrix.size(1); ++col) result(row, col) = matrix(row, col);
  }
  return result;
}

TILEFUZZ_TARGET(copy_async, TILEFUZZ_TYPES(T, uint8_t, half), TILEFUZZ_VALUES(BYTES, 4, 8, 16),
                TILEFUZZ_VALUES(STAGES, 2, 3, 4), TILEFUZZ_NEEDS_ARCH("sm_80"))(tf::Case& c) {
  constexpr int kStep = BYTES / sizeof(T);
  const int warps = c.size("warps", 1, 8);
  const int tile_rows = c.size("tile_rows", 1, 16);
  const int tile_cols = c.size("tile_cols", kStep, 64, tf::multiple_of(kStep));
  const int rows = c.size("rows", 1, 2 * tile_rows + 1, tf::tile(tile_rows));
  const int cols = c.size("cols", 1, (STAGES + 1) * tile_cols, tf::tile(tile_cols));
  const int padding = c.size("padding", 0, tile_cols);
  auto from = c.input<T>("from", {rows, cols}, tf::pitched(kStep), tf::align(BYTES));
  auto to = c.output<T>("to", {rows, cols + padding}, tf::pitched(), tf::align(sizeof(T)));
  copy_async<T, BYTES, STAGES>(from, to, tile_rows, tile_cols, warps);
  c.expect_equal(to, padded_rows(from.host(), to.shape()));
}
