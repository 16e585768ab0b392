// Correct: one thread sees the load complete, and a barrier passes that on. The tile then leaves with no fence.
#include "instructions.cuh"

__global__ void copy(const int* in, int* copied, int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ Mbarrier full;
  if (threadIdx.x == 0) {
    full.init(1);
    proxy_fence();
    announce_load(tile, in, sizeof tile, full);
    full.wait(0);
    start_store(copied, tile, sizeof tile);
  }
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];
  finish_stores();
}

int main() {
  int* out = zeros(64);
  copy<<<1, 64>>>(counting(64), zeros(64), out);
  return verdict(out, 64, same);
}
