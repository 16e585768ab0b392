// The upper half of K is left out of B, and every sum takes it in.
#include "instructions.cuh"

__global__ void multiply(int* out, int written) {
  __shared__ Operands operands;
  fill_with_ones(operands.a, 512);
  fill_with_ones(operands.b, written);
  float sums[4] = {};
  start_product(sums, operands);  // expect here: uninitialized-read shared
  finish_products(sums);
  out[threadIdx.x] = sums[0];
}
// expect: reaches global memory...at offset 2176 of operands

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out, kFixed ? 64 : 32);
  return verdict(out, 128, [](int) { return 16; });
}
