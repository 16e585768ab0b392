// The producer's first wait for an empty stage must be for parity 1, which a fresh barrier passes.
#include "instructions.cuh"

__global__ void hand_over(int* out, int parity) {
  __shared__ Mbarrier full, empty;
  full.set_up(1);
  empty.set_up(1);
  if (threadIdx.x == 0) {
    empty.wait(parity);  // expect here: deadlock
    full.arrive();
  } else if (threadIdx.x == 32) {
    full.wait(0);  // and here
    *out = 1;
  }
}

int main() {
  int* out = zeros(1);
  hand_over<<<1, 64>>>(out, kFixed ? 1 : 0);
  return verdict(out, 1, [](int) { return 1; });
}
