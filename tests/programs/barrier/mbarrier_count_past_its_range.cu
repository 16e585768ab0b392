// An mbarrier counts up to 2^20 - 1 arrivals.
#include "instructions.cuh"

__global__ void prepare(int* out, int arrivals) {
  __shared__ Mbarrier ready;
  ready.init(arrivals);  // expect here: barrier-misuse
  *out = ready.try_wait(1);
}

int main() {
  int* out = zeros(1);
  prepare<<<1, 1>>>(out, (1 << 20) - (kFixed ? 1 : 0));
  return verdict(out, 1, [](int) { return 1; });
}
