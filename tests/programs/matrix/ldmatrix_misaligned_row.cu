// Rows are padded by 8 bytes against bank conflicts, and ldmatrix needs multiples of 16.
#include "instructions.cuh"

__global__ void load(int* out, int pitch) {
  __shared__ __align__(16) int tile[64];
  count_into(tile, 64);
  out[threadIdx.x] = ldmatrix_x1(tile + threadIdx.x % 8 * pitch);  // expect here: misaligned shared read, 16 bytes
}
// expect: must be 16-byte aligned, and is only 8-byte aligned, at offset 24 of tile
// expect: pad its rows only by multiples of 16

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out, kFixed ? 8 : 6);
  return verdict(out, 32, [](int i) { return i / 4 * 8 + i % 4; });
}
