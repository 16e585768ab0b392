// The barrier follows the tile and a 4-byte counter in the dynamic window.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out, int barrier_at) {
  extern __shared__ __align__(16) int window[];
  bulk_load(window, in, 128, window + barrier_at);  // expect here: misaligned shared
  copy_out(out, window, 32);
}
// expect: the mbarrier must be 8-byte aligned, and is only 4-byte aligned, at offset 132 of dynamic shared memory

int main() {
  int* out = zeros(32);
  stage<<<1, 1, 144>>>(counting(32), out, kFixed ? 34 : 33);
  return verdict(out, 32, same);
}
