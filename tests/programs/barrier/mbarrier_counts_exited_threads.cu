// Unlike a block barrier, an mbarrier goes on waiting for threads that have returned.
#include "instructions.cuh"

__global__ void meet(int* out, int count) {
  __shared__ Mbarrier ready;
  ready.set_up(kFixed ? count : blockDim.x);
  if (threadIdx.x >= count) return;
  ready.arrive();
  ready.wait(0);  // expect here: deadlock
  out[threadIdx.x] = threadIdx.x;
}
// expect: expected 64 arrivals, 40

int main() {
  int* out = zeros(40);
  meet<<<1, 64>>>(out, 40);
  return verdict(out, 40, same);
}
