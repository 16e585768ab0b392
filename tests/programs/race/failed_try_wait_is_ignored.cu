// try_wait may return before the phase is over, and its answer is dropped.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  count_into(tile, 32);
  full.set_up(32);
  if (warp_id() == 0) {
    while (!full.try_wait(0) && kFixed) {
    }
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  } else {
    __nanosleep(1000);
    tile[lane_id()] = 7;  // and here
    full.arrive();
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, [](int) { return 7; });
}
