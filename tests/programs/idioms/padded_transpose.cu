// Correct: edge tiles are partly loaded, all of a tile is read, and only what lies inside is stored.
#include "instructions.cuh"

__global__ void transpose(int* out, const int* in, int rows, int columns) {
  __shared__ int tile[16][17];
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x < columns && y < rows) tile[threadIdx.y][threadIdx.x] = in[y * columns + x];
  __syncthreads();
  const int doubled = 2 * tile[threadIdx.x][threadIdx.y];
  x = blockIdx.y * 16 + threadIdx.x, y = blockIdx.x * 16 + threadIdx.y;
  if (x < rows && y < columns) out[y * rows + x] = doubled;
}

int main() {
  int* out = zeros(19 * 21);
  transpose<<<dim3(2, 2), dim3(16, 16)>>>(out, counting(19 * 21), 19, 21);
  return verdict(out, 19 * 21, [](int i) { return 2 * (i % 19 * 21 + i / 19); });
}
