// A warp with no rows of its own skips the product that its warpgroup must make together.
#include "instructions.cuh"

__global__ void multiply(int* out, int warps) {
  __shared__ __align__(128) int a[512];
  __shared__ __align__(128) int b[64];
  fill_with_ones(a, 512);
  fill_with_ones(b, 64);
  if (warp_id() >= warps) return;
  out[threadIdx.x] = wgmma_64x8(descriptor(a, 256), descriptor(b, 256));  // expect here: barrier-misuse
}
// expect: without warp 3

int main() {
  int* out = zeros(128);
  multiply<<<1, 128>>>(out, kFixed ? 4 : 3);
  return verdict(out, 128, [](int) { return 16; });
}
