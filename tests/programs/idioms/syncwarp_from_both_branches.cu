// Correct: the lanes of a warp meet from different instructions.
#include "instructions.cuh"

__global__ void swap_pairs(int* out) {
  __shared__ int evens[16], odds[16];
  const int pair = threadIdx.x / 2;
  if (threadIdx.x % 2 == 0) {
    evens[pair] = threadIdx.x + 1;
    __syncwarp();
    out[threadIdx.x] = odds[pair];
  } else {
    odds[pair] = threadIdx.x - 1;
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
    out[threadIdx.x] = evens[pair];
  }
}

int main() {
  int* out = zeros(32);
  swap_pairs<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
