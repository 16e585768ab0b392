// An asynchronous copy brings unwritten global bytes into the tile.
#include "instructions.cuh"

__global__ void increment(const int* in, int* out) {
  __shared__ int tile[32];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // expect here: uninitialized-read global
  wait_all_copies();
  out[threadIdx.x] = tile[threadIdx.x] + 1;
}
// expect: reaches global memory...at offset 124 of an allocation

int main() {
  int* out = zeros(32);
  increment<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 31), out);
  return verdict(out, 32, [](int i) { return i + 1; });
}
