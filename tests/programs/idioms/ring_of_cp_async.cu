// Correct: one barrier in each round, empty groups at the end, and prefetches past the data that nobody waits for.
#include "instructions.cuh"

__global__ void reverse_tiles(const int* in, int* out, int tiles) {
  __shared__ int stages[3][64];
  const auto fetch = [&](int tile) {
    start_copy(&stages[tile % 3][threadIdx.x], in + tile * 64 + threadIdx.x, tile < tiles ? 4 : 0);
    commit_copies();
  };
  fetch(0);
  fetch(1);
  for (int tile = 0; tile < tiles; ++tile) {
    wait_copies<1>();
    __syncthreads();
    fetch(tile + 2);
    out[tile * 64 + threadIdx.x] = stages[tile % 3][63 - threadIdx.x];
  }
}

int main() {
  int* out = zeros(448);
  reverse_tiles<<<1, 64>>>(counting(448), out, 7);
  return verdict(out, 448, [](int i) { return i ^ 63; });
}
