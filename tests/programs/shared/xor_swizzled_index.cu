// Correct: a transpose whose column index is swizzled by the row.
#include "../program.cuh"

__global__ void transpose(int* out) {
  __shared__ int tile[8][8];
  const int row = threadIdx.x / 8;
  const int col = threadIdx.x % 8;
  tile[row][col ^ row] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[col][row ^ col];
}

int main() {
  int* out = zeros(64);
  transpose<<<1, 64>>>(out);
  return verdict(out, 64, [](int i) { return i % 8 * 8 + i / 8; });
}
