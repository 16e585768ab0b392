// A shuffle brings the lanes together, but only __syncwarp orders their memory.
#include "instructions.cuh"

__global__ void swap_pairs(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x ^ 1;  // and here
  const int partner = __shfl_xor_sync(kAllLanes, threadIdx.x, 1);
  if (kFixed) __syncwarp();
  out[threadIdx.x] = tile[partner];  // expect here: race shared
}
// expect: cure: ...__syncwarp

int main() {
  int* out = zeros(32);
  swap_pairs<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
