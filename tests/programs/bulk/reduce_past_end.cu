// A bulk reduction adds a whole tile to a shorter array.
#include "instructions.cuh"

__global__ void accumulate(int* sums, int bytes) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  bulk_add(sums, tile, bytes);  // expect here: out-of-bounds global update, 128 bytes
}
// expect: runs 64 bytes past the end of an allocation (64 bytes)

int main() {
  int* sums = counting(16);
  accumulate<<<1, 1>>>(sums, kFixed ? 64 : 128);
  return verdict(sums, 16, [](int i) { return 2 * i; });
}
