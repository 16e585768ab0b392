// A block barrier does not wait for a product.
#include "instructions.cuh"

__global__ void multiply(int* out) {
  __shared__ Operands operands;
  fill_with_ones(operands);
  float sums[4] = {};
  start_product(sums, operands);  // and here
  if (kFixed) finish_products(sums);
  __syncthreads();
  operands.a[threadIdx.x] = 0;  // expect here: race shared
  finish_products(sums);
  out[threadIdx.x] = sums[0];
}
// expect: cure: ...wgmma.wait_group

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out);
  return verdict(out, 128, [](int) { return 16; });
}
