// Correct: the last block to take a ticket adds up the rest, with no fence of its own, and resets the counter.
#include "instructions.cuh"

__global__ void sum(int* partial, unsigned* tickets, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = blockIdx.x;
    __threadfence();
    is_last = atomicInc(tickets, gridDim.x) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  if (threadIdx.x < gridDim.x) atomicAdd(total, static_cast<volatile int*>(partial)[threadIdx.x]);
  if (threadIdx.x == 0) *tickets = 0;
}

int main() {
  int* partial = partly_counting(40, 0);
  int* tickets = zeros(1);
  int* total = zeros(1);
  for (int round = 0; round < 2; ++round) sum<<<40, 64>>>(partial, reinterpret_cast<unsigned*>(tickets), total);
  return verdict(total, 1, [](int) { return 40 * 39; });
}
