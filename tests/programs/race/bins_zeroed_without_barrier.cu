// The first conflict lies within one warp, but a __syncwarp() would leave those of the others.
#include "instructions.cuh"

__global__ void histogram(int* out) {
  __shared__ int bins[16];
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;  // and here
  if (kFixed) __syncthreads();
  atomicAdd(&bins[threadIdx.x % 16], 1);  // expect here: race shared
  copy_out(out, bins, 16);
}
// expect: cure: between the two there must be a __syncthreads

int main() {
  int* out = zeros(16);
  histogram<<<1, 128>>>(out);
  return verdict(out, 16, [](int) { return 8; });
}
