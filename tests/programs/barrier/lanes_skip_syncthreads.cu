// Some lanes of a warp pass the barrier by, and go on working.
#include "instructions.cuh"

__global__ void masked(int* out, int count) {
  __shared__ int tile[32];
  if (threadIdx.x < count) {
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();  // expect here: barrier-misuse
    out[32 + threadIdx.x] = tile[count - 1 - threadIdx.x];
  }
  out[threadIdx.x] = threadIdx.x;
}
// expect: lanes 20-31, which skipped it

int main() {
  int* out = zeros(64);
  masked<<<1, 32>>>(out, kFixed ? 32 : 20);
  return verdict(out, 32, same);
}
