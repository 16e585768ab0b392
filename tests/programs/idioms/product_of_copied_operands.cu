// Correct: cp.async fills the operands, and ordinary loads read them while the product does.
#include "instructions.cuh"

__global__ void multiply(const int* ones, int* out) {
  __shared__ Operands operands;
  for (int i = threadIdx.x; i < 512; i += 128) start_copy(operands.a + i, ones);
  if (threadIdx.x < 64) start_copy(operands.b + threadIdx.x, ones);
  wait_all_copies();
  publish_shared();
  float sums[4] = {};
  start_product(sums, operands);
  const int sample = operands.a[threadIdx.x];
  finish_products(sums);
  out[threadIdx.x] = sample == kTwoOnes ? sums[0] : 0;
}

int main() {
  const int ones = kTwoOnes;
  int* out = zeros(128);
  multiply<<<1, 128>>>(on_device(&ones, 1), out);
  return verdict(out, 128, [](int) { return 16; });
}
