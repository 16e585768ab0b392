// Correct: the rows of A past the matrix are never written, and they reach only sums that are not stored.
#include "instructions.cuh"

__global__ void multiply(int* out, int rows) {
  __shared__ Operands operands;
  fill_with_ones(operands.a, rows * 8);
  fill_with_ones(operands.b, 64);
  float sums[4] = {};
  start_product(sums, operands);
  finish_products(sums);
  const int row = warp_id() * 16 + lane_id() / 4;
  if (row < rows && lane_id() % 4 == 0) out[row] = sums[0];
  if (row + 8 < rows && lane_id() % 4 == 0) out[row + 8] = sums[2];
}

int main() {
  int* out = zeros(24);
  multiply<<<1, 128>>>(out, 24);
  return verdict(out, 24, [](int) { return 16; });
}
