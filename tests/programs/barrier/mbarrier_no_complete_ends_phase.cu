// An arrival that promises not to end the phase is the last one.
#include "instructions.cuh"

__global__ void meet(int* out, int arrivals) {
  __shared__ Mbarrier ready;
  ready.init(arrivals);
  arrive_without_completing(ready);  // expect here: barrier-misuse
  *out = ready.try_wait(0);
}
// expect: .noComplete completes

int main() {
  int* out = zeros(1);
  meet<<<1, 1>>>(out, kFixed ? 2 : 1);
  return verdict(out, 1, same);
}
