// Unlike a shuffle, ldmatrix needs all 32 lanes.
#include "instructions.cuh"

__global__ void load(int* out, int count) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  if (threadIdx.x >= count) return;
  out[threadIdx.x] = ldmatrix_x1(&tile[threadIdx.x % 8 * 4]);  // expect here: barrier-misuse
}
// expect: without lanes 24-31

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out, kFixed ? 32 : 24);
  return verdict(out, 32, same);
}
