// The low lanes name the whole warp, and the high lanes only themselves.
#include "instructions.cuh"

__global__ void count(int* out, unsigned low_mask) {
  const unsigned mask = threadIdx.x < 16 ? low_mask : 0xffff0000;
  out[threadIdx.x] = __popc(__ballot_sync(mask, true));  // expect here: barrier-misuse
}
// expect: names lanes 16-31

int main() {
  int* out = zeros(32);
  count<<<1, 32>>>(out, kFixed ? 0x0000ffff : kAllLanes);
  return verdict(out, 32, [](int) { return 16; });
}
