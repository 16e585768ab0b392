// One warpgroup has finished with the operands, and the other may not have.
#include "instructions.cuh"

__global__ void multiply(int* out) {
  __shared__ Operands operands;
  fill_with_ones(operands);
  float sums[4] = {};
  start_product(sums, operands);  // and here
  finish_products(sums);
  kFixed ? __syncthreads() : named_sync(1 + threadIdx.x / 128, 128);
  if (threadIdx.x == 255) operands.b[0] = 0;  // expect here: race shared
  out[threadIdx.x] = sums[0];
}

int main() {
  int* out = zeros(256);
  multiply<<<1, 256>>>(out);
  return verdict(out, 256, [](int) { return 16; });
}
