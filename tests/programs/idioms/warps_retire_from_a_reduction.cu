// Correct: each round's upper half returns once it has handed over its values.
#include "instructions.cuh"

__global__ void sum(int* out) {
  __shared__ int partial[256];
  partial[threadIdx.x] = threadIdx.x;
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  *out = partial[0];
}

int main() {
  int* out = zeros(1);
  sum<<<1, 256>>>(out);
  return verdict(out, 1, [](int) { return 256 * 255 / 2; });
}
