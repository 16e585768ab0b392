// Scales the rows of a matrix: a starter harness, to be replaced piece by piece with your own.
//
// Try it:   tilefuzz fuzz THIS_FILE --time 5
// Break it: drop "&& col < cols" from the kernel, and fuzz again.
#include <tilefuzz/tilefuzz.cuh>

namespace tf = tilefuzz;

// Your kernel and its launcher. Usually you would #include them, unchanged.
template <class T, int TILE>
__global__ void scale_rows_kernel(const T* in, int in_pitch, const T* scales, T* out, int rows,
                                  int cols) {
  const int row = blockIdx.y;
  const int col = blockIdx.x * TILE + threadIdx.x;
  if (row < rows && col < cols) out[row * cols + col] = in[row * in_pitch + col] * scales[row];
}

template <class T, int TILE>
void scale_rows(const T* in, int in_pitch, const T* scales, T* out, int rows, int cols) {
  const dim3 grid((cols + TILE - 1) / TILE, rows);
  scale_rows_kernel<T, TILE><<<grid, TILE>>>(in, in_pitch, scales, out, rows, cols);
}

// Compile-time axes: tilefuzz builds the body for combinations of these values.
TILEFUZZ_TARGET(scale_rows, TILEFUZZ_TYPES(T, float, double),
                TILEFUZZ_VALUES(TILE, 32, 64, 128))(tf::Case& c) {
  // Run-time axes. tile() favours sizes at and next to multiples of the tile.
  const int rows = c.size("rows", 1, 8);
  const int cols = c.size("cols", 1, 3 * TILE, tf::tile(TILE));

  // Buffers have exact bounds. pitched() and align() also draw the row pitch and pointer offset.
  auto in = c.input<T>("in", {rows, cols}, tf::pitched(), tf::align(sizeof(T)));
  auto scales = c.input<T>("scales", rows);
  auto out = c.output<T>("out", {rows, cols});

  // State what the kernel requires of its callers here: c.assume(cols % 4 == 0, "whole vectors");
  scale_rows<T, TILE>(in.data(), in.stride(0), scales.data(), out.data(), rows, cols);

  // A reference is optional: bounds, alignment and unwritten outputs are checked without one.
  tf::Tensor<T> expected({rows, cols});
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) {
      expected(row, col) = in.host()(row, col) * scales.host()[row];
    }
  }
  c.expect_close(out, expected);
}
