// The reader only arrives at the barrier, which lets it run on.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  if (warp_id() == 0) {
    tile[lane_id()] = lane_id();  // and here
    named_sync(1, 64);
  } else {
    kFixed ? named_sync(1, 64) : named_arrive(1, 64);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
