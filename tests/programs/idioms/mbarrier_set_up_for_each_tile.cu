// Correct in practice: a persistent block initializes its mbarrier again, with no inval in between.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ __align__(16) int stage[64];
  __shared__ Mbarrier full;
  for (int tile = 0; tile < tiles; ++tile) {
    full.set_up(1);
    if (threadIdx.x == 0) announce_load(stage, in + tile * 64, sizeof stage, full);
    full.wait(0);
    out[tile * 64 + threadIdx.x] = stage[threadIdx.x];
    __syncthreads();
  }
}

int main() {
  int* out = zeros(192);
  copy<<<1, 64>>>(counting(192), out, 3);
  return verdict(out, 192, same);
}
