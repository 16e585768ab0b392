// An input is freed before the launch that reads it.
#include "../program.cuh"

__global__ void copy(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // expect here: use-after-free global read, 4 bytes
}
// expect: the memory was freed: it lies at offset 0 of an allocation (128 bytes)

int main() {
  int* in = counting(32);
  int* out = zeros(32);
  if (!kFixed) check(cudaFree(in));
  copy<<<1, 32>>>(in, out);
  return verdict(out, 32, same);
}
