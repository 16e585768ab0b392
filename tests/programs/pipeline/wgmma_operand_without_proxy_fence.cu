// wgmma reads shared memory through the same proxy as bulk copies.
#include "instructions.cuh"

__global__ void multiply(int* out) {
  __shared__ Operands operands;
  fill_with_ones(operands.a, 512);
  if (threadIdx.x < 64) operands.b[threadIdx.x] = kTwoOnes;  // and here
  if (kFixed) proxy_fence();
  __syncthreads();
  float sums[4] = {};
  start_product(sums, operands);  // expect here: race shared
  finish_products(sums);
  out[threadIdx.x] = sums[0];
}
// expect: cure: ...fence.proxy.async.shared::cta

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out);
  return verdict(out, 128, [](int) { return 16; });
}
