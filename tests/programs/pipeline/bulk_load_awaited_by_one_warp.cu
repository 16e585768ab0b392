// The copy is complete by the time that the second warp reads, but only the first has seen that.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) announce_load(tile, in, sizeof tile, full);  // and here
  if (warp_id() == 0) full.wait(0);
  if (warp_id() == 1) __nanosleep(1000);
  if (kFixed) __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];  // expect here: race shared
}

int main() {
  int* out = zeros(64);
  copy<<<1, 64>>>(counting(64), out);
  return verdict(out, 64, same);
}
