// The copy sends out the whole tile, and half of it was never written.
#include "instructions.cuh"

__global__ void store(int* out, int written) {
  __shared__ __align__(16) int tile[64];
  count_into(tile, written);
  bulk_store(out, tile, sizeof tile);  // expect here: uninitialized-read shared
}
// expect: reaches global memory...at offset 128 of tile

int main() {
  int* out = zeros(64);
  store<<<1, 1>>>(out, kFixed ? 64 : 32);
  return verdict(out, 64, same);
}
