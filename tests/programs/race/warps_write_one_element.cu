// Each warp stores its own number in the same place.
#include "instructions.cuh"

__global__ void elect(int* out) {
  __shared__ int winner;
  if (lane_id() == 0 && (!kFixed || warp_id() == 0)) winner = warp_id();  // expect here: race shared
  copy_out(out, &winner, 1);
}

int main() {
  int* out = zeros(1);
  elect<<<1, 64>>>(out);
  return verdict(out, 1, same);
}
