// The source is freed before the launch that copies it.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out) {
  __shared__ int tile[32];
  cp_async<4>(tile + threadIdx.x, in + threadIdx.x);  // expect here: use-after-free global read, 4 bytes
  copy_out(out, tile, 32);
}
// expect: the memory was freed: it lies at offset 0 of an allocation (128 bytes)

int main() {
  int* in = counting(32);
  int* out = zeros(32);
  if (!kFixed) check(cudaFree(in));
  stage<<<1, 32>>>(in, out);
  return verdict(out, 32, same);
}
