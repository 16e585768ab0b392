// Correct: two warps of a block share a queue through volatile counters and block fences.
#include "instructions.cuh"

__global__ void pass(int* out, int count) {
  __shared__ int slots[4];
  __shared__ volatile int head, tail;
  if (threadIdx.x == 0) head = tail = 0;
  __syncthreads();
  for (int i = 0; i < count && lane_id() == 0; ++i) {
    while (warp_id() == 0 ? head == i : i - tail == 4) {
    }
    __threadfence_block();
    if (warp_id() == 0) out[i] = slots[i % 4];
    if (warp_id() == 1) slots[i % 4] = i;
    __threadfence_block();
    (warp_id() == 0 ? tail : head) = i + 1;
  }
}

int main() {
  int* out = zeros(20);
  pass<<<1, 64>>>(out, 20);
  return verdict(out, 20, same);
}
