// Correct: each test of a neighbour is joined to a test of its index, without a branch between the two.
#include "instructions.cuh"

__global__ void run_ends(int* out, int count) {
  __shared__ int keys[65];
  const int i = threadIdx.x;
  if (i < count) keys[i] = i / 3;
  __syncthreads();
  const int own = keys[i], next = keys[i + 1];
  const bool ends = (i < count) & ((i + 1 == count) | (own != next));
  const int total = __syncthreads_count(ends);
  const unsigned before = __ballot_sync(kAllLanes, ends) & ((1U << lane_id()) - 1);
  if (ends) out[own] = total + __popc(before) - own;
}

int main() {
  int* out = zeros(7);
  run_ends<<<1, 64>>>(out, 20);
  return verdict(out, 7, [](int) { return 7; });
}
