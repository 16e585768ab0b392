// The descriptor of B names the 128-byte swizzle, whose rows are four times as long as those of the tile.
#include "instructions.cuh"

__global__ void multiply(int* out) {
  constexpr int kCount = kFixed ? 256 : 64;
  __shared__ __align__(128) int a[512];
  __shared__ __align__(1024) int b[kCount];
  fill_with_ones(a, 512);
  fill_with_ones(b, kCount);
  const std::uint64_t operand_b = descriptor(b, 1024) | kSwizzle128;
  out[threadIdx.x] = wgmma_64x8(descriptor(a, 256), operand_b);  // expect here: out-of-bounds shared read
}
// expect: the matrix that the descriptor gives runs 768 bytes past the end of b (256 bytes

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out);
  return verdict(out, 128, [](int) { return 16; });
}
