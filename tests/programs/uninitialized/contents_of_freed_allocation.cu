// A new allocation often gets the address of the last one freed, and its contents, but that is no promise.
#include "instructions.cuh"

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];  // expect here: uninitialized-read global
}
// expect: reaches global memory...at offset 0 of an allocation

int main() {
  int* out = zeros(32);
  check(cudaFree(counting(32)));
  twice<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 0), out);
  return verdict(out, 32, [](int i) { return 2 * i; });
}
