// Correct: one product stays in flight on the same accumulators while the stage before it is refilled.
#include "instructions.cuh"

__global__ void multiply(int* out, int steps) {
  __shared__ Operands stages[2];
  float sums[4] = {};
  for (int step = 0; step < steps; ++step) {
    fill_with_ones(stages[step % 2]);
    start_product(sums, stages[step % 2]);
    commit_products();
    asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
    __syncthreads();
  }
  wait_products<0>(sums);
  out[threadIdx.x] = sums[0];
}

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out, 5);
  return verdict(out, 128, [](int) { return 80; });
}
