// The table of offsets, in dynamic shared memory, is one entry short.
#include "instructions.cuh"

__global__ void scatter(int* out, int entries) {
  extern __shared__ int offsets[];
  count_into(offsets, entries);
  const int offset = offsets[threadIdx.x];  // expect here: uninitialized-read shared
  atomicAdd(out + (offset & 31), 1);
}
// expect: goes into an address...at offset 124 of dynamic shared memory

int main() {
  int* out = zeros(32);
  scatter<<<1, 32, 32 * sizeof(int)>>>(out, kFixed ? 32 : 31);
  return verdict(out, 32, [](int) { return 1; });
}
