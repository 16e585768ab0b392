// The descriptor of A steps between groups of rows as if K were twice as long.
#include "instructions.cuh"

__global__ void multiply(int* out, int stride_bytes) {
  __shared__ __align__(128) int a[512];
  __shared__ __align__(128) int b[64];
  fill_with_ones(a, 512);
  fill_with_ones(b, 64);
  const std::uint64_t operand_a = descriptor(a, stride_bytes);
  out[threadIdx.x] = wgmma_64x8(operand_a, descriptor(b, 256));  // expect here: out-of-bounds shared read
}
// expect: the matrix that the descriptor gives runs 1792 bytes past the end of a (2048 bytes

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out, kFixed ? 256 : 512);
  return verdict(out, 128, [](int) { return 16; });
}
