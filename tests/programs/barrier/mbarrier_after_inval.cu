// An invalidated mbarrier is plain memory again.
#include "instructions.cuh"

__global__ void reuse(int* out) {
  __shared__ Mbarrier ready;
  ready.init(1);
  ready.invalidate();
  if (kFixed) ready.init(1);
  ready.arrive();  // expect here: barrier-misuse
  *out = ready.try_wait(0);
}
// expect: not initialized

int main() {
  int* out = zeros(1);
  reuse<<<1, 1>>>(out);
  return verdict(out, 1, [](int) { return 1; });
}
