// Lanes exchange values as if a warp ran in lockstep.
#include "instructions.cuh"

__global__ void swap_pairs(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x ^ 1;  // and here
  if (kFixed) __syncwarp();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];  // expect here: race shared
}
// expect: cure: ...__syncwarp

int main() {
  int* out = zeros(32);
  swap_pairs<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
