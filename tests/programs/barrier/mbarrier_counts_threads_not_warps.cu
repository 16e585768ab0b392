// One lane of each warp arrives at a barrier that counts every thread.
#include "instructions.cuh"

__global__ void meet(int* out, int arrivals) {
  __shared__ Mbarrier ready;
  ready.set_up(arrivals);
  if (lane_id() == 0) ready.arrive();
  ready.wait(0);  // expect here: deadlock
  out[threadIdx.x] = threadIdx.x;
}
// expect: expected 64 arrivals, 2

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 2 : 64);
  return verdict(out, 64, same);
}
