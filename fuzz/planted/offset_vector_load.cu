// Planted: a launcher that picks vector loads by a view's width and pitch, and forgets its address.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/matrix.cuh"

namespace tf = tilefuzz;

template <class T, int VEC>
__global__ void pack_rows(Matrix<const T> view, Matrix<T> packed) {
  using Piece = Vector<T, VEC>;
  const int row = blockIdx.y;
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) * VEC;
  if (col >= view.cols) return;
  const Piece piece = *reinterpret_cast<const Piece*>(&view(row, col));  // BUG: see `contiguous`.
  *reinterpret_cast<Piece*>(&packed(row, col)) = piece;
}

// Copies a slice of some larger tensor into a fresh allocation.
template <class T, int VEC>
void contiguous(Matrix<const T> view, Matrix<T> packed, int threads) {
  // A slice may start at any element, and this test should look at `view.data` as well.
  if (view.cols % VEC == 0 && view.pitch % VEC == 0) {
    pack_rows<T, VEC><<<grid_of_tiles(view, 1, threads * VEC), threads>>>(view, packed);
  } else {
    pack_rows<T, 1><<<grid_of_tiles(view, 1, threads), threads>>>(view, packed);
  }
}

TILEFUZZ_TARGET(offset_vector_load, TILEFUZZ_TYPES(T, half, float), TILEFUZZ_VALUES(VEC, 2, 4),
                TILEFUZZ_EXPECT("misaligned", "global"))(tf::Case& c) {
  const int warps = c.size("warps", 1, 4);
  const int rows = c.size("rows", 1, 4);
  const int cols = c.size("cols", 1, 256, tf::tile(VEC));
  auto view = c.input<T>("view", {rows, cols}, tf::pitched(), tf::align(sizeof(T)));
  auto packed = c.output<T>("packed", {rows, cols});
  contiguous<T, VEC>(view, packed, warps * kWarpSize);
  c.expect_equal(packed, view.host());
}
