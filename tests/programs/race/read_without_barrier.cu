// A warp reads what an earlier warp wrote. The result is right whenever the warps run in order.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  if (warp_id() == 0) tile[lane_id()] = lane_id();  // and here
  if (kFixed) __syncthreads();
  if (warp_id() == 1) out[lane_id()] = tile[lane_id()];  // expect here: race shared
}
// expect: the earlier write by lane 0 of warp 0
// expect: cure: ...__syncthreads

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
