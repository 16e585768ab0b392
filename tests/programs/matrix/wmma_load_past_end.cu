// A 16x16 fragment is loaded from a matrix with 15 rows.
#include "instructions.cuh"

__global__ void load(const int* matrix, int* out) {
  out[threadIdx.x] = wmma_load(matrix, 16);  // expect here: out-of-bounds global read
}
// expect: past the end of an allocation (960 bytes)

int main() {
  int* out = zeros(32);
  load<<<1, 32>>>(zeros(kFixed ? 256 : 240), out);
  return verdict(out, 32, [](int) { return 0; });
}
