// With beta = 0 the output need not be initialized, but zero times a leftover NaN is NaN.
#include "instructions.cuh"

__global__ void scale(float* c, float beta, int* out) {
  const float old = kFixed && beta == 0 ? 0 : c[threadIdx.x];  // expect here: uninitialized-read global
  out[threadIdx.x] = threadIdx.x + beta * old;
}
// expect: reaches global memory...at offset 0 of an allocation

int main() {
  int* out = zeros(32);
  scale<<<1, 32>>>(reinterpret_cast<float*>(partly_counting(32, 0)), 0, out);
  return verdict(out, 32, same);
}
