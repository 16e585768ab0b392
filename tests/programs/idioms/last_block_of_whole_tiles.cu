// Correct: every thread fences its own store, and after a barrier one of them takes the block's ticket.
#include "instructions.cuh"

__global__ void sum(int* partial, int* tickets, int* out) {
  partial[thread_in_grid()] = threadIdx.x;
  __threadfence();
  __syncthreads();
  if (!__syncthreads_or(threadIdx.x == 0 && atomicAdd(tickets, 1) == gridDim.x - 1)) return;
  __threadfence();
  for (int block = 0; block < gridDim.x; ++block) out[threadIdx.x] += partial[block * 64 + 63 - threadIdx.x];
}

int main() {
  int* out = zeros(64);
  sum<<<6, 64>>>(partly_counting(6 * 64, 0), zeros(1), out);
  return verdict(out, 64, [](int i) { return 6 * (63 - i); });
}
