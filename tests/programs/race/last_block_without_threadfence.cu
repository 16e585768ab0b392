// The last block to take a ticket adds up partial sums that nobody has released.
#include "instructions.cuh"

__global__ void sum(int* partial, int* tickets, int* total) {
  partial[blockIdx.x] = blockIdx.x + 1;  // and here
  if (kFixed) __threadfence();
  if (atomicAdd(tickets, 1) != gridDim.x - 1) return;
  __threadfence();
  for (int block = 0; block < gridDim.x; ++block) *total += partial[block];  // expect here: race global
}
// expect: cure: ...__threadfence

int main() {
  int* total = zeros(1);
  sum<<<4, 1>>>(zeros(4), zeros(1), total);
  return verdict(total, 1, [](int) { return 10; });
}
