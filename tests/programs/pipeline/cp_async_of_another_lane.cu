// Groups belong to threads, not to warps.
#include "instructions.cuh"

__global__ void swap_pairs(const int* in, int* out) {
  __shared__ int tile[32];
  start_copy(tile + threadIdx.x, in + threadIdx.x);  // and here
  wait_all_copies();
  if (kFixed) __syncwarp();
  out[threadIdx.x] = tile[threadIdx.x ^ 1];  // expect here: race shared
}

int main() {
  int* out = zeros(32);
  swap_pairs<<<1, 32>>>(counting(32), out);
  return verdict(out, 32, [](int i) { return i ^ 1; });
}
