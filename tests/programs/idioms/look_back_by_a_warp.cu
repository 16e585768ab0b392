// Correct: each lane polls the flag of one earlier block, and then reads that block's value.
#include "instructions.cuh"

__global__ void scan(volatile int* ready, int* values, int* out) {
  if (threadIdx.x == 0) {
    values[blockIdx.x] = blockIdx.x;
    __threadfence();
    ready[blockIdx.x] = 1;
  }
  const int other = static_cast<int>(blockIdx.x) - 1 - lane_id();
  while (__any_sync(kAllLanes, other >= 0 && ready[other] == 0)) {
  }
  __threadfence();
  const int before = __reduce_add_sync(kAllLanes, other >= 0 ? values[other] : 0);
  if (threadIdx.x == 0) out[blockIdx.x] = before;
}

int main() {
  int* out = zeros(32);
  scan<<<32, 32>>>(zeros(32), partly_counting(32, 0), out);
  return verdict(out, 32, [](int i) { return i * (i - 1) / 2; });
}
