// Planted: a 32-bit row offset that wraps once a view spans more than 2^31 elements.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

// Copies the first columns of a huge table, one row for each block.
template <class T>
__global__ void slice_columns(const T* table, int pitch, Matrix<T> slice) {
  const int row = blockIdx.x;
  const int row_start = row * pitch;
  for (int col = threadIdx.x; col < slice.cols; col += blockDim.x) {
    slice(row, col) = table[row_start + col];  // BUG: `row_start` needs 64 bits.
  }
}

TILEFUZZ_TARGET(offset_wrap, TILEFUZZ_TYPES(T, uint8_t, half),
                TILEFUZZ_EXPECT("out-of-bounds", "global"))(tf::Case& c) {
  const int warps = c.size("warps", 1, 4);
  const int rows = c.size("rows", 1, 16);
  const int cols = c.size("cols", 1, 128, tf::tile(kWarpSize));
  // The table spans up to 2^32 elements, and only the pages under these few rows take memory.
  auto table = c.input<T>("table", {rows, cols}, tf::sparse(), tf::pitched(64, 1 << 28));
  auto slice = c.output<T>("slice", {rows, cols});
  slice_columns<T><<<rows, warps * kWarpSize>>>(table.data(), table.stride(0), slice);
  c.expect_equal(slice, table.host());
}
