// A fence orders one thread's own accesses, and waits for nobody.
#include "instructions.cuh"

__global__ void hand_over(int* scratch, int* out) {
  if (warp_id() == 0) scratch[lane_id()] = lane_id();  // and here
  kFixed ? __syncthreads() : __threadfence();
  if (warp_id() == 1) out[lane_id()] = scratch[lane_id()];  // expect here: race global
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(zeros(32), out);
  return verdict(out, 32, same);
}
