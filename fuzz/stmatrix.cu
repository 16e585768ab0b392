// Copies or transposes a matrix through stmatrix x1, x2 and x4, into padded and swizzled tiles.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/matrix_tiling.cuh"
#include "common/reference.cuh"

namespace tf = tilefuzz;

// Reads the elements that the PTX manual puts in this lane's register.
template <class T>
__device__ std::uint32_t gather(Matrix<const T> from, int corner_row, int corner_col) {
  T elements[MatrixTiling<T>::kPerRegister];
  const Position at = MatrixTiling<T>::register_of_lane(corner_row, corner_col);
#pragma unroll
  for (int i = 0; i < MatrixTiling<T>::kPerRegister; ++i) {
    elements[i] = from.value_or_zero(at.row, at.col + i);
  }
  std::uint32_t bits;
  memcpy(&bits, elements, sizeof bits);
  return bits;
}

// The epilogue of a GEMM: fragments go through shared memory so that global stores are contiguous.
template <class T, int COUNT, bool TRANS>
__global__ void store_fragments(Matrix<const T> from, Matrix<T> to, MatrixTiling<T> tiling) {
  extern __shared__ __align__(16) std::uint8_t shared[];
  const SharedTile<T> tile{shared, tiling.rows, tiling.cols, tiling.layout};
  const int row0 = blockIdx.y * tile.rows;
  const int col0 = blockIdx.x * tile.cols;

  const int warps = blockDim.x / kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  for (int first = warp * COUNT; first < tiling.matrices(); first += warps * COUNT) {
    std::uint32_t registers[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; ++i) {
      const Position corner = tiling.corner_of(first + i);
      const int row = row0 + corner.row;
      const int col = col0 + corner.col;
      registers[i] = gather(from, TRANS ? col : row, TRANS ? row : col);
    }
    const Position target = tiling.row_of_lane(first, COUNT);
    stmatrix<TRANS>(&tile(target.row, target.col), registers);
  }
  __syncthreads();
  tile.store(to, row0, col0);
}

// .trans moves 16-bit units, so it transposes only elements of that size.
TILEFUZZ_TARGET(stmatrix, TILEFUZZ_TYPES(T, half, uint8_t), TILEFUZZ_VALUES(COUNT, 1, 2, 4),
                TILEFUZZ_VALUES(TRANS, 0, 1), TILEFUZZ_WHERE(!TRANS || sizeof(T) == 2),
                TILEFUZZ_NEEDS_ARCH("sm_90"))(tf::Case& c) {
  const int warps = c.size("warps", 1, 8);
  const MatrixTiling<T> tiling = draw_tiling<T>(c, COUNT);
  const int rows = c.size("rows", 1, 2 * tiling.rows, tf::tile(tiling.rows));
  const int cols = c.size("cols", 1, 2 * tiling.cols, tf::tile(tiling.cols));
  auto from = c.input<T>("from", {TRANS ? cols : rows, TRANS ? rows : cols}, tf::pitched());
  auto to = c.output<T>("to", {rows, cols}, tf::pitched(), tf::align(sizeof(T)));

  const dim3 grid = grid_of_tiles<T>(to, tiling.rows, tiling.cols);
  store_fragments<T, COUNT, TRANS>
      <<<grid, warps * kWarpSize, tiling.shared_bytes()>>>(from, to, tiling);
  if constexpr (TRANS) {
    c.expect_equal(to, transposed(from.host()));
  } else {
    c.expect_equal(to, from.host());
  }
}
