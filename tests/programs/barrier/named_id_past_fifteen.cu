// Each warp takes a barrier of its own, and a block has sixteen.
#include "instructions.cuh"

__global__ void meet(int* out, int first_id) {
  named_sync(first_id + warp_id(), 32);  // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}
// expect: barrier 16

int main() {
  int* out = zeros(256);
  meet<<<1, 256>>>(out, kFixed ? 8 : 9);
  return verdict(out, 256, same);
}
