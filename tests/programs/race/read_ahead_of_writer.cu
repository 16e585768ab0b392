// A warp reads what a later warp has yet to write. The value is uninitialized too, but the race is the cause.
#include "instructions.cuh"

__global__ void reverse(int* out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 63 - threadIdx.x;  // and here
  if (kFixed) __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // expect here: race shared
}
// expect: cure: ...__syncthreads

int main() {
  int* out = zeros(64);
  reverse<<<1, 64>>>(out);
  return verdict(out, 64, same);
}
