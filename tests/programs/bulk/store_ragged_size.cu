// A bulk store is given the exact size of a tail, which is not a multiple of 16 bytes.
#include "instructions.cuh"

__global__ void write_back(int* out, int bytes) {
  __shared__ __align__(16) int tile[32];
  count_into(tile, 32);
  bulk_store(out, tile, bytes);  // expect here: misaligned
}
// expect: the size must be a multiple of 16 bytes, and is 120

int main() {
  int* out = zeros(32);
  write_back<<<1, 1>>>(out, kFixed ? 128 : 120);
  return verdict(out, 30, same);
}
