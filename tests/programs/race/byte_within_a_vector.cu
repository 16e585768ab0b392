// One byte of a 16-byte load is written by another warp.
#include "instructions.cuh"

__global__ void overlap(int* out, int byte) {
  __shared__ __align__(16) int tile[8];
  count_into(tile, 8);
  if (threadIdx.x == 0) reinterpret_cast<char*>(tile)[byte] = 1;                          // and here
  if (threadIdx.x == 32) *reinterpret_cast<int4*>(out) = *reinterpret_cast<int4*>(tile);  // expect here: race shared
}
// expect: at offset 15 of tile

int main() {
  int* out = zeros(4);
  overlap<<<1, 64>>>(out, kFixed ? 16 : 15);
  return verdict(out, 4, same);
}
