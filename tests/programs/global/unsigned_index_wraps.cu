// An unsigned index goes below zero, and comes out 16 GB further on.
#include "../program.cuh"

__global__ void previous(const int* in, int* out) {
  const unsigned from = kFixed ? max(threadIdx.x, 1U) - 1 : threadIdx.x - 1;
  out[threadIdx.x] = in[from];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: lane 0

int main() {
  int* out = zeros(32);
  previous<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, [](int i) { return i > 0 ? i - 1 : 0; });
}
