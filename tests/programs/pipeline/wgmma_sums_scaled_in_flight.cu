// An online softmax rescales its accumulators between two products, without waiting for the first.
#include "instructions.cuh"

__global__ void multiply(int* out, float scale) {
  __shared__ Operands operands;
  fill_with_ones(operands);
  float sums[4] = {};
  start_product(sums, operands);  // and here
  if (kFixed) finish_products(sums);
  sums[0] *= scale;  // expect here: race
  start_product(sums, operands);
  finish_products(sums);
  out[threadIdx.x] = sums[0];
}
// builds: O3
// expect: cure: ...wgmma.wait_group

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out, 0.5F);
  return verdict(out, 128, [](int) { return 24; });
}
