// __syncwarp was enough until the block grew past one warp.
#include "instructions.cuh"

__global__ void broadcast(int* out, int value) {
  __shared__ int base;
  if (threadIdx.x == 0) base = value + threadIdx.y;  // and here
  __syncwarp();
  out[threadIdx.x] = base;  // expect here: race shared
}
// expect: cure: ...__syncthreads

int main() {
  int* out = zeros(64);
  broadcast<<<1, kFixed ? 32 : 64>>>(out, 7);
  return verdict(out, 32, [](int) { return 7; });
}
