// Correct: atomics at block, device and system scope meet only where each scope covers the other thread.
#include "instructions.cuh"

__global__ void count(int* totals) {
  warp_id() == 0 ? atomicAdd_block(totals + blockIdx.x, 2) : atomicAdd(totals + blockIdx.x, 2);
  blockIdx.x == 0 ? atomicAdd_system(totals + 2, 1) : atomicAdd(totals + 2, 1);
}

int main() {
  int* totals = zeros(3);
  count<<<2, 64>>>(totals);
  return verdict(totals, 3, [](int) { return 128; });
}
