// The host uploads one element too few.
#include "instructions.cuh"

__global__ void twice(const int* in, int* out) {
  const int value = in[threadIdx.x];  // expect here: uninitialized-read global
  out[threadIdx.x] = 2 * value;
}
// expect: reaches global memory...at offset 124 of an allocation

int main() {
  int* out = zeros(32);
  twice<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 31), out);
  return verdict(out, 32, [](int i) { return 2 * i; });
}
