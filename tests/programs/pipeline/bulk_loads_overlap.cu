// Two copies are on their way to the same bytes.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int second) {
  __shared__ __align__(16) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(2);
  if (threadIdx.x == 0) {
    announce_load(tile, in, 64, full);                // and here
    announce_load(tile + second, in + 16, 64, full);  // expect here: race shared
  }
  full.wait(0);
  if (threadIdx.x < 28) out[threadIdx.x] = tile[threadIdx.x];
}
// expect: at offset 48 of tile

int main() {
  int* out = zeros(28);
  copy<<<1, 32>>>(counting(32), out, kFixed ? 16 : 12);
  return verdict(out, 28, same);
}
