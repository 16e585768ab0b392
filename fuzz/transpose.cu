// A persistent transpose through XOR-swizzled shared memory, with one block for each SM.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/matrix.cuh"
#include "common/reference.cuh"

namespace tf = tilefuzz;

// Element (row, col) of a tile lies in column col ^ row, which spreads each column over the banks.
template <class T, int BM, int BN>
__global__ void transpose_tiles(Matrix<const T> from, Matrix<T> to) {
  static_assert((BN & (BN - 1)) == 0, "the swizzle needs a power of two");
  __shared__ T tile[BM][BN];
  const int tiles_across = ceil_div(from.cols, BN);
  const int tiles = ceil_div(from.rows, BM) * tiles_across;

  for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
    const int row0 = index / tiles_across * BM;
    const int col0 = index % tiles_across * BN;
    for (unsigned i = threadIdx.x; i < BM * BN; i += blockDim.x) {
      const unsigned row = i / BN;
      const unsigned col = i % BN;
      if (from.contains(row0 + row, col0 + col)) {
        tile[row][(col ^ row) % BN] = from(row0 + row, col0 + col);
      }
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < BM * BN; i += blockDim.x) {
      const unsigned row = i % BM;
      const unsigned col = i / BM;
      if (from.contains(row0 + row, col0 + col)) {
        to(col0 + col, row0 + row) = tile[row][(col ^ row) % BN];
      }
    }
    __syncthreads();
  }
}

template <class T, int BM, int BN>
void transpose(Matrix<const T> from, Matrix<T> to, int warps) {
  const int blocks = persistent_blocks(ceil_div(from.rows, BM) * ceil_div(from.cols, BN));
  transpose_tiles<T, BM, BN><<<blocks, warps * kWarpSize>>>(from, to);
}

TILEFUZZ_TARGET(transpose, TILEFUZZ_TYPES(T, half, float), TILEFUZZ_VALUES(BM, 4, 16, 32, 64),
                TILEFUZZ_VALUES(BN, 8, 32))(tf::Case& c) {
  const int warps = c.size("warps", 1, 8);
  const int rows = c.size("rows", 1, 2 * BM + 1, tf::tile(BM));
  const int cols = c.size("cols", 1, 2 * BN + 1, tf::tile(BN));
  auto from = c.input<T>("from", {rows, cols}, tf::pitched(), tf::align(sizeof(T)));
  auto to = c.output<T>("to", {cols, rows}, tf::pitched(), tf::align(sizeof(T)));
  transpose<T, BM, BN>(from, to, warps);
  c.expect_equal(to, transposed(from.host()));
}
