// The ring has three stages, and the set-up covers two.
#include "instructions.cuh"

__global__ void cycle(int* out, int initialized) {
  __shared__ Mbarrier full[3];
  for (int stage = 0; stage < initialized; ++stage) full[stage].init(1);
  for (int stage = 0; stage < 3; ++stage) {
    full[stage].arrive();  // expect here: barrier-misuse
    out[stage] = stage;
  }
}
// expect: not initialized

int main() {
  int* out = zeros(3);
  cycle<<<1, 1>>>(out, kFixed ? 3 : 2);
  return verdict(out, 3, same);
}
