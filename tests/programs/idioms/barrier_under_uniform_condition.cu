// Correct: the barriers are in a loop and a branch that the whole block takes alike.
#include "instructions.cuh"

__global__ void spread(int* out) {
  __shared__ int reached[64];
  reached[threadIdx.x] = threadIdx.x == 0;
  __syncthreads();
  int rounds = 0;
  for (bool grows = true; __syncthreads_or(grows); ++rounds) {
    grows = threadIdx.x > 0 && !reached[threadIdx.x] && reached[threadIdx.x / 2];
    __syncthreads();
    if (grows) reached[threadIdx.x] = 1;
  }
  if (blockIdx.x == 1) out[threadIdx.x] = __syncthreads_count(reached[threadIdx.x]) + rounds;
}

int main() {
  int* out = zeros(64);
  spread<<<2, 64>>>(out);
  return verdict(out, 64, [](int) { return 64 + 7; });
}
