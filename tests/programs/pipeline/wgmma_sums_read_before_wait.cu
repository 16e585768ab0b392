// The accumulators belong to the product until a wait has covered it.
#include "instructions.cuh"

__global__ void multiply(int* out) {
  __shared__ Operands operands;
  fill_with_ones(operands);
  float sums[4] = {};
  start_product(sums, operands);  // and here
  commit_products();
  wait_products<kFixed ? 0 : 1>(sums);
  out[threadIdx.x] = sums[0];  // expect here: race
  wait_products<0>(sums);
}
// builds: O3
// expect: cure: ...wgmma.wait_group

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out);
  return verdict(out, 128, [](int) { return 16; });
}
