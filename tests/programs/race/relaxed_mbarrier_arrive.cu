// A relaxed arrival ends the phase and releases no memory.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  full.set_up(32);
  if (warp_id() == 0) {
    tile[lane_id()] = lane_id();  // and here
    if (kFixed) __threadfence_block();
    asm volatile("mbarrier.arrive.relaxed.cta.shared.b64 _, [%0];" ::"r"(shared_address(&full)) : "memory");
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
