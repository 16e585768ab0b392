// A shared histogram has one bin too few for its largest value.
#include "../program.cuh"

__global__ void histogram(const int* values, int* out) {
  __shared__ int bins[kFixed ? 32 : 31];
  count_into(bins, sizeof bins / sizeof(int));
  atomicAdd(&bins[values[threadIdx.x]], 1);  // expect here: out-of-bounds shared update, 4 bytes
  copy_out(out, bins, 31);
}
// expect: starts 0 bytes past the end of bins (124 bytes

int main() {
  int* out = zeros(31);
  histogram<<<1, 32>>>(counting(32), out);
  return verdict(out, 31, [](int i) { return i + 1; });
}
