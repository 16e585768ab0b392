// A bulk store writes a whole tile to a shorter output.
#include "instructions.cuh"

__global__ void write_back(int* out, int bytes) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  bulk_store(out, tile, bytes);  // expect here: out-of-bounds global write, 128 bytes
}
// expect: runs 16 bytes past the end of an allocation (112 bytes)

int main() {
  int* out = zeros(28);
  write_back<<<1, 1>>>(out, kFixed ? 112 : 128);
  return verdict(out, 28, same);
}
