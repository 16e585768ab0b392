// The barrier expects two tiles, and one is loaded.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int bytes) {
  __shared__ __align__(16) int tile[512];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(bytes);
    start_load(tile, in, sizeof tile, full);
  }
  full.wait(0);  // expect here: deadlock
  copy_out(out, tile, 512);
}
// expect: expected 4,096 bytes, 2,048 arrived

int main() {
  int* out = zeros(512);
  copy<<<1, 64>>>(counting(512), out, kFixed ? 2048 : 4096);
  return verdict(out, 512, same);
}
