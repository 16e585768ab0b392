// One thread releases the block's data without waiting for the rest of the block.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    if (warp_id() == 0) data[lane_id()] = lane_id();  // and here
    if (kFixed) __syncthreads();
    if (threadIdx.x == 32) store_release(flag, 1);
  } else if (warp_id() == 0) {
    await(flag, 1);
    out[lane_id()] = data[lane_id()];  // expect here: race global
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<2, 64>>>(zeros(32), zeros(1), out);
  return verdict(out, 32, same);
}
