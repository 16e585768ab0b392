// The value goes into a function that is not inlined, and its result comes back.
#include "instructions.cuh"

__device__ __noinline__ int square(int value) { return value * value; }

__global__ void squares(const int* in, int* out) {
  const int value = in[threadIdx.x];  // expect here: uninitialized-read global
  out[threadIdx.x] = square(value);
}
// expect: reaches global memory...at offset 124 of an allocation

int main() {
  int* out = zeros(32);
  squares<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 31), out);
  return verdict(out, 32, [](int i) { return i * i; });
}
