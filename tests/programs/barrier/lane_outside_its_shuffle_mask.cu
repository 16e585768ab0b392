// The whole warp shuffles with a mask of sixteen lanes.
#include "instructions.cuh"

__global__ void broadcast(int* out, unsigned mask) {
  out[threadIdx.x] = __shfl_sync(mask, threadIdx.x, 3);  // expect here: barrier-misuse
}
// expect: the mask 0x0000ffff leaves out lanes 16-31

int main() {
  int* out = zeros(32);
  broadcast<<<1, 32>>>(out, kFixed ? kAllLanes : 0xffff);
  return verdict(out, 32, [](int) { return 3; });
}
