// Correct: the copy starts first, and the pending arrival keeps the phase open until its bytes are announced.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out) {
  __shared__ __align__(16) int tile[64];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) start_load(tile, in, sizeof tile, full);
  if (threadIdx.x == 32) {
    __nanosleep(1000);
    full.arrive_and_expect(sizeof tile);
  }
  __syncwarp();
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}

int main() {
  int* out = zeros(64);
  copy<<<1, 64>>>(counting(64), out);
  return verdict(out, 64, same);
}
