// The producer arrives before it writes.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  full.set_up(32);
  if (warp_id() == 0) {
    if (!kFixed) full.arrive();
    tile[lane_id()] = lane_id();  // and here
    if (kFixed) full.arrive();
  } else {
    full.wait(0);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
