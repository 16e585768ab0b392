// Lane 0 arrives for the whole warp, without having met the other lanes.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (warp_id() == 0) {
    tile[lane_id()] = lane_id();  // and here
    if (kFixed) __syncwarp();
    if (lane_id() == 0) full.arrive();
  } else {
    full.wait(0);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}
// expect: cure: ...__syncwarp

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
