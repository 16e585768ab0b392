// Correct: with two buffers, one barrier in each round is enough.
#include "instructions.cuh"

__global__ void rotate(int* out, int rounds) {
  __shared__ int buffers[2][64];
  int value = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    buffers[round % 2][threadIdx.x] = value;
    __syncthreads();
    value = buffers[round % 2][(threadIdx.x + 1) % 64];
  }
  out[threadIdx.x] = value;
}

int main() {
  int* out = zeros(64);
  rotate<<<1, 64>>>(out, 300);
  return verdict(out, 64, [](int i) { return (i + 300) % 64; });
}
