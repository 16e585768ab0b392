// One lane's undefined answer decides for the whole warp.
#include "instructions.cuh"

__global__ void any_negative(const int* in, int* out) {
  const int value = in[threadIdx.x];  // expect here: uninitialized-read global
  const unsigned negative = __ballot_sync(kAllLanes, value < 0);
  if (threadIdx.x == 0 && negative != 0) *out = 1;
}
// expect: decides a branch...at offset 124 of an allocation

int main() {
  int* out = zeros(1);
  any_negative<<<1, 32>>>(partly_counting(32, kFixed ? 32 : 31), out);
  return verdict(out, 1, same);
}
