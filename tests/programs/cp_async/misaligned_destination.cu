// Rows of the tile are padded by 8 bytes, and filled 16 at a time.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int pitch) {
  __shared__ __align__(16) int tile[16];
  cp_async<16>(tile + threadIdx.x * pitch, in + threadIdx.x * 4);  // expect here: misaligned shared write, 16 bytes
  copy_out(out, tile, 4);
}
// expect: must be 16-byte aligned, and is only 8-byte aligned, at offset 24 of tile

int main() {
  int* out = zeros(4);
  stage<<<1, 2>>>(counting(8), out, kFixed ? 8 : 6);
  return verdict(out, 4, same);
}
