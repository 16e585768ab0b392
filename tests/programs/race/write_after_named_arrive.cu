// The producer announces its tile before it writes it.
#include "instructions.cuh"

__global__ void hand_over(int* out) {
  __shared__ int tile[32];
  if (warp_id() == 0) {
    if (!kFixed) named_arrive(1, 64);
    tile[lane_id()] = lane_id();  // and here
    if (kFixed) named_arrive(1, 64);
  } else {
    named_sync(1, 64);
    out[lane_id()] = tile[lane_id()];  // expect here: race shared
  }
}

int main() {
  int* out = zeros(32);
  hand_over<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
