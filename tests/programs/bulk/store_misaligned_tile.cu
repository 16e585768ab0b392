// A bulk store starts one element into its tile.
#include "instructions.cuh"

__global__ void write_back(int* out, int first) {
  __shared__ __align__(16) int tile[36];
  count_into(tile, 36);
  bulk_store(out, tile + first, 128);  // expect here: misaligned shared read, 128 bytes
}
// expect: must be 16-byte aligned, and is only 4-byte aligned, at offset 4 of tile

int main() {
  int* out = zeros(32);
  write_back<<<1, 1>>>(out, kFixed ? 4 : 1);
  return verdict(out, 32, [](int i) { return i + 4; });
}
