// Two warps meet at barrier 0 from different __syncthreads.
#include "instructions.cuh"

__global__ void roles(int* out, int producers) {
  __shared__ int tile[64];
  if (threadIdx.x < producers) {
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();  // and here
    out[threadIdx.x] = tile[threadIdx.x];
  } else {
    asm volatile("bar.sync 0;" ::: "memory");  // expect here: barrier-misuse
    out[threadIdx.x] = threadIdx.x;
  }
}
// expect: the same __syncthreads

int main() {
  int* out = zeros(64);
  roles<<<1, 64>>>(out, kFixed ? 64 : 32);
  return verdict(out, 64, same);
}
