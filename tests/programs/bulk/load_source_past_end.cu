// A bulk load takes a whole tile from the last, shorter part of its input. Nothing clips it.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int bytes) {
  __shared__ __align__(16) int tile[32];
  __shared__ std::uint64_t barrier;
  bulk_load(tile, in, bytes, &barrier);  // expect here: out-of-bounds global read, 128 bytes
  copy_out(out, tile, 24);
}
// expect: runs 32 bytes past the end of an allocation (96 bytes)

int main() {
  int* out = zeros(24);
  stage<<<1, 1>>>(counting(24), out, kFixed ? 96 : 128);
  return verdict(out, 24, same);
}
