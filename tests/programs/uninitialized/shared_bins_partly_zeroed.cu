// There are more bins than threads, and each thread clears one.
#include "instructions.cuh"

__global__ void histogram(int* out, int cleared) {
  __shared__ int bins[64];
  for (int i = threadIdx.x; i < cleared; i += 32) bins[i] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < 64; i += 32) atomicAdd(&bins[i], 1);  // expect here: uninitialized-read shared
  copy_out(out, bins, 64);
}
// expect: reaches global memory...at offset 128 of bins

int main() {
  int* out = zeros(64);
  histogram<<<1, 32>>>(out, kFixed ? 64 : 32);
  return verdict(out, 64, [](int) { return 1; });
}
