// Correct: .x1 uses the addresses of eight lanes, and the others hold misaligned ones outside the tile.
#include "instructions.cuh"

__global__ void load(int* out) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  out[threadIdx.x] = ldmatrix_x1(tile + (threadIdx.x < 8 ? threadIdx.x * 4 : threadIdx.x * 1001));
}

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
