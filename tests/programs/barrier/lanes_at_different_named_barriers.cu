// The barrier's id differs within a warp.
#include "instructions.cuh"

__global__ void meet(int* out, int group_size) {
  named_sync(1 + threadIdx.x / group_size, 32);  // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out, kFixed ? 32 : 16);
  return verdict(out, 64, same);
}
