// Two matrices are stored to a tile that is one row short.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[kFixed ? 64 : 60];
  const int lane = threadIdx.x;
  stmatrix_x2(tile + lane * 4, lane, 32 + lane);  // expect here: out-of-bounds shared write, 16 bytes
  copy_out(out, tile, 60);
}
// expect: lane 15
// expect: starts 0 bytes past the end of tile (240 bytes

int main() {
  int* out = zeros(60);
  store<<<1, 32>>>(out);
  return verdict(out, 60, same);
}
