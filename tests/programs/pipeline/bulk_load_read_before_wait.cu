// A block barrier does not wait for a bulk copy.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) announce_load(tile, in, sizeof tile, full);  // and here
  kFixed ? full.wait(0) : __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x];  // expect here: race shared
  full.wait(0);
}
// expect: cure: ...mbarrier

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, same);
}
