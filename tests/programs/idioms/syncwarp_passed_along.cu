// Correct: lane 2 reads what lane 0 wrote, by way of two __syncwarp that share only lane 1.
#include "instructions.cuh"

__global__ void relay(int* out) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 7;
  if (threadIdx.x <= 1) __syncwarp(0b011);
  if (threadIdx.x == 1 || threadIdx.x == 2) __syncwarp(0b110);
  if (threadIdx.x == 2) *out = value;
}

int main() {
  int* out = zeros(1);
  relay<<<1, 32>>>(out);
  return verdict(out, 1, [](int) { return 7; });
}
