// The consumers hand the stage back before they read it.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ __align__(16) int stage[32];
  __shared__ Mbarrier full, empty;
  full.set_up(1);
  empty.set_up(32);
  for (int tile = 0; tile < tiles; ++tile) {
    if (threadIdx.x == 32) {
      empty.wait(tile % 2 ^ 1);
      announce_load(stage, in + tile * 32, sizeof stage, full);  // expect here: race shared
    } else if (warp_id() == 0) {
      full.wait(tile % 2);
      if (!kFixed) empty.arrive();
      out[tile * 32 + threadIdx.x] = stage[threadIdx.x];  // and here
      if (kFixed) empty.arrive();
    }
  }
}

int main() {
  int* out = zeros(64);
  copy<<<1, 64>>>(counting(64), out, 2);
  return verdict(out, 64, same);
}
