// Lane 15 is the last whose address counts for .x2, and the dynamic window ends one row before it.
#include "instructions.cuh"

__global__ void load(int* out, int count) {
  extern __shared__ __align__(16) int window[];
  count_into(window, count);
  out[threadIdx.x] = ldmatrix_x2(window + threadIdx.x * 4).x;  // expect here: out-of-bounds shared read, 16 bytes
}
// expect: lane 15
// expect: starts 0 bytes past the end of dynamic shared memory (240 bytes

int main() {
  constexpr int kCount = kFixed ? 64 : 60;
  int* out = zeros(32);
  load<<<1, 32, kCount * sizeof(int)>>>(out, kCount);
  return verdict(out, 32, same);
}
