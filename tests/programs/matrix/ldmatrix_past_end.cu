// Four matrices are loaded from a tile that holds two.
#include "instructions.cuh"

__global__ void load(int* out) {
  __shared__ __align__(16) int tile[64];
  count_into(tile, 64);
  const int row = kFixed ? threadIdx.x % 16 : threadIdx.x;
  out[threadIdx.x] = ldmatrix_x4(tile + row * 4).y;  // expect here: out-of-bounds shared read, 16 bytes
}
// expect: lanes 16...31
// expect: starts 0 bytes past the end of tile (256 bytes
// expect: if the first two matrices are enough, use `.x2`

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(out);
  return verdict(out, 32, [](int i) { return 32 + i; });
}
