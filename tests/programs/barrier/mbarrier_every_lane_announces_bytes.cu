// The whole warp runs the arrival that one elected lane should, while the bytes keep the phase open.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (!kFixed || threadIdx.x == 0) full.arrive_and_expect(sizeof tile);  // expect here: barrier-misuse
  if (threadIdx.x == 0) start_load(tile, in, sizeof tile, full);
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, same);
}
