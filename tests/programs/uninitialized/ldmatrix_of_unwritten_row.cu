// The last of the eight rows was never stored.
#include "instructions.cuh"

__global__ void load(int* out, int written) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, written);
  out[threadIdx.x] = ldmatrix_x1(&tile[threadIdx.x % 8 * 4]);  // expect here: uninitialized-read shared
}
// expect: reaches global memory...at offset 112 of tile

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out, kFixed ? 32 : 28);
  return verdict(out, 32, same);
}
