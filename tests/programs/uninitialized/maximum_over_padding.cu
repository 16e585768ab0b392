// A row maximum takes in the padding. Unlike a mask, fmaxf lets either operand decide.
#include "instructions.cuh"

__global__ void row_max(int* out, int count) {
  __shared__ float row[8];
  if (kFixed) row[threadIdx.x] = -1;
  if (threadIdx.x < count) row[threadIdx.x] = threadIdx.x;
  __syncthreads();
  float most = 0;
  for (const float x : row) most = fmaxf(most, x);  // expect here: uninitialized-read shared
  out[threadIdx.x] = most;
}
// expect: reaches global memory...at offset 20 of row

int main() {
  int* out = zeros(8);
  row_max<<<1, 8>>>(out, 5);
  return verdict(out, 8, [](int) { return 4; });
}
