// Correct: block barriers while more than a warp is at work, and __syncwarp after that.
#include "instructions.cuh"

__global__ void sum(int* out) {
  __shared__ int partial[256];
  count_into(partial, 256);
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    half > 32 ? __syncthreads() : __syncwarp();
  }
  if (threadIdx.x == 0) *out = partial[0];
}

int main() {
  int* out = zeros(1);
  sum<<<1, 256>>>(out);
  return verdict(out, 1, [](int) { return 256 * 255 / 2; });
}
