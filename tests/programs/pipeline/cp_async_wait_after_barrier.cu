// A wait shows the data only to the thread that copied it, so the barrier has to follow the wait.
#include "instructions.cuh"

__global__ void hand_over(const int* in, int* out) {
  __shared__ int tile[32];
  if (warp_id() == 0) start_copy(tile + lane_id(), in + lane_id());  // and here
  __syncthreads();
  wait_all_copies();
  if (kFixed) __syncthreads();
  if (warp_id() == 1) out[lane_id()] = tile[lane_id()];  // expect here: race shared
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(counting(32), out);
  return verdict(out, 32, same);
}
