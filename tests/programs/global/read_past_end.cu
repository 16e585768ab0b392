// A bounds test with <= lets one thread too many read.
#include "../program.cuh"

__global__ void copy(const int* in, int* out, int n) {
  const int i = threadIdx.x;
  if (kFixed ? i < n : i <= n) out[i] = in[i];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: warp 1, lane 8
// expect: starts 0 bytes past the end of an allocation (160 bytes)

int main() {
  int* out = zeros(64);
  copy<<<1, 64>>>(counting(40), out, 40);
  return verdict(out, 40, same);
}
