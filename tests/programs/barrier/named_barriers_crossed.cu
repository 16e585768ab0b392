// Two warps take two barriers in opposite orders.
#include "instructions.cuh"

__global__ void meet(int* out, int flip) {
  for (int round = 0; round < 2; ++round) named_sync(1 + (round ^ warp_id() * flip), 64);  // expect here: deadlock
  out[threadIdx.x] = threadIdx.x;
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 0 : 1);
  return verdict(out, 64, same);
}
