// Correct: one thread of each block takes a spin lock, and the whole block works under it.
#include "instructions.cuh"

__global__ void add(int* mutex, int* sums) {
  if (threadIdx.x == 0) lock(mutex);
  __syncthreads();
  sums[threadIdx.x] += threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) unlock(mutex);
}

int main() {
  int* sums = zeros(64);
  add<<<5, 64>>>(zeros(1), sums);
  return verdict(sums, 64, [](int i) { return 5 * i; });
}
