// One thread arrives for a whole warp at a barrier that counts warps.
#include "instructions.cuh"

__global__ void meet(int* out, int arrivals) {
  __shared__ Mbarrier ready;
  ready.init(1);
  ready.arrive(arrivals);  // expect here: barrier-misuse
  *out = ready.try_wait(0);
}
// expect: 32 arrivals...only 1

int main() {
  int* out = zeros(1);
  meet<<<1, 1>>>(out, kFixed ? 1 : 32);
  return verdict(out, 1, [](int) { return 1; });
}
