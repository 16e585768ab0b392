// The consumers' barrier counts the producer warp, which waits for them elsewhere.
#include "instructions.cuh"

__global__ void meet(int* out, int threads) {
  if (warp_id() < 2) named_sync(1, threads);  // expect here: deadlock
  __syncthreads();                            // and here
  out[threadIdx.x] = threadIdx.x;
}
// expect: barrier 1, which 64 of 96 threads have reached

int main() {
  int* out = zeros(96);
  meet<<<1, 96>>>(out, kFixed ? 64 : 96);
  return verdict(out, 96, same);
}
