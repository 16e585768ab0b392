// A bounded wait hides the deadlock, and the result even comes out right.
#include "instructions.cuh"

__global__ void meet(int* out, int arrivals) {
  __shared__ Mbarrier ready;
  ready.set_up(arrivals);
  ready.arrive();
  for (int tries = 0; tries < 1000; ++tries) {
    if (ready.try_wait(0)) break;  // expect here: deadlock
  }
  out[threadIdx.x] = threadIdx.x;
}
// expect: gave up...expected 65 arrivals, 64

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 64 : 65);
  return verdict(out, 64, same);
}
