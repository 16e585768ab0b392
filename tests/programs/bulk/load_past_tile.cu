// A bulk load is larger than the tile that it fills.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int bytes) {
  __shared__ std::uint64_t barrier;
  __shared__ __align__(16) int tile[24];
  bulk_load(tile, in, bytes, &barrier);  // expect here: out-of-bounds shared write, 112 bytes
  copy_out(out, tile, 24);
}
// expect: runs 16 bytes past the end of tile (96 bytes

int main() {
  int* out = zeros(24);
  stage<<<1, 1>>>(counting(32), out, kFixed ? 96 : 112);
  return verdict(out, 24, same);
}
