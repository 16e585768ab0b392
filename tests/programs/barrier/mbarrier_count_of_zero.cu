// The count is the number of whole warpgroups, and the block is smaller than one.
#include "instructions.cuh"

__global__ void meet(int* out) {
  __shared__ Mbarrier ready;
  ready.set_up((blockDim.x + (kFixed ? 127 : 0)) / 128);  // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}

int main() {
  int* out = zeros(64);
  meet<<<1, 64>>>(out);
  return verdict(out, 64, same);
}
