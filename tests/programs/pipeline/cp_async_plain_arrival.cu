// An ordinary arrival does not wait for the thread's copies.
#include "instructions.cuh"

__global__ void hand_over(const int* in, int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  full.set_up(32);
  if (warp_id() == 0) {
    start_copy(tile + lane_id(), in + lane_id());  // and here
    kFixed ? arrive_after_copies(full) : full.arrive();
    wait_all_copies();
  } else {
    full.wait(0);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(counting(32), out);
  return verdict(out, 32, same);
}
