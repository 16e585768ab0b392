// An mbarrier expects up to 2^20 - 1 bytes, and this size is in bits.
#include "instructions.cuh"

__global__ void announce(int* out, int bytes) {
  __shared__ Mbarrier full;
  full.init(1);
  full.arrive_and_expect(bytes);  // expect here: barrier-misuse
  *out = full.try_wait(1);
}

int main() {
  int* out = zeros(1);
  announce<<<1, 1>>>(out, (128 << 10) * (kFixed ? 1 : 8));
  return verdict(out, 1, [](int) { return 1; });
}
