// The two sides of a barrier give it different counts.
#include "instructions.cuh"

__global__ void meet(int* out, int threads) {
  if (warp_id() == 0) named_arrive(1, threads);  // and here
  if (warp_id() == 1) named_sync(1, 64);         // expect here: barrier-misuse
  out[threadIdx.x] = threadIdx.x;
}
// expect: 64 threads at barrier 1...96

int main() {
  int* out = zeros(96);
  meet<<<1, 96>>>(out, kFixed ? 64 : 96);
  return verdict(out, 96, same);
}
