// Atomics add to a total that starts as whatever the allocation held.
#include "instructions.cuh"

__global__ void count(int* total) {
  atomicAdd(total, 1);  // expect here: uninitialized-read global
}
// expect: goes into an atomic update of global memory...at offset 0 of an allocation

int main() {
  int* total = partly_counting(1, kFixed ? 1 : 0);
  count<<<1, 32>>>(total);
  return verdict(total, 1, [](int) { return 32; });
}
