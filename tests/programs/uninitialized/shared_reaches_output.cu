// A ragged tile is loaded under a mask and summed without one.
#include "instructions.cuh"

__global__ void sum(const int* in, int* out, int count) {
  __shared__ int tile[32];
  if (kFixed) tile[threadIdx.x] = 0;
  if (threadIdx.x < count) tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  int total = 0;
  for (const int value : tile) total += value;  // expect here: uninitialized-read shared
  out[threadIdx.x] = total;
}
// expect: reaches global memory...at offset 20 of tile

int main() {
  int* out = zeros(32);
  sum<<<1, 32>>>(counting(5), out, 5);
  return verdict(out, 32, [](int) { return 10; });
}
