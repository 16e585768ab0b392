// A histogram has one bin too few for its largest value.
#include "../program.cuh"

__global__ void histogram(const int* values, int* bins) {
  atomicAdd(&bins[values[threadIdx.x]], 1);  // expect here: out-of-bounds global update, 4 bytes
}
// expect: starts 0 bytes past the end of an allocation (124 bytes)

int main() {
  int* bins = zeros(kFixed ? 32 : 31);
  histogram<<<1, 32>>>(counting(32), bins);
  return verdict(bins, 31, [](int) { return 1; });
}
