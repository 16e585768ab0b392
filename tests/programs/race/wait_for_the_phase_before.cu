// A wait for parity 1 passes at once while a fresh mbarrier is in its first phase.
#include "instructions.cuh"

__global__ void hand_over(int* out, int parity) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  count_into(tile, 32);
  full.set_up(64);
  if (warp_id() == 0) tile[lane_id()] = 7;  // and here
  if (warp_id() == 0) full.arrive();
  if (warp_id() == 1) {
    if (parity == 0) full.arrive();
    full.wait(parity);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out, kFixed ? 0 : 1);
  return verdict(out, 32, [](int) { return 7; });
}
