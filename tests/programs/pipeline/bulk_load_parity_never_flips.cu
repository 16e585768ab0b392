// The second wait is for the first phase again, and passes at once.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ __align__(16) int stage[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  for (int tile = 0; tile < tiles; ++tile) {
    if (threadIdx.x == 0) announce_load(stage, in + tile * 32, sizeof stage, full);  // and here
    full.wait(kFixed ? tile % 2 : 0);
    out[tile * 32 + threadIdx.x] = stage[threadIdx.x];  // expect here: race shared
    __syncthreads();
  }
}
// expect: cure: ...mbarrier

int main() {
  int* out = zeros(64);
  copy<<<1, 32>>>(counting(64), out, 2);
  return verdict(out, 64, same);
}
