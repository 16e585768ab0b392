// A shared tile is padded by one float, and wmma needs a stride of whole 16-byte units.
#include "instructions.cuh"

__global__ void store(int* out, int stride) {
  __shared__ __align__(32) float tile[16 * 20];
  wmma_fill(tile, stride, 7);  // expect here: misaligned shared write
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x / 2 * stride];
}
// expect: the stride must be a multiple of 16 bytes, and is 68

int main() {
  int* out = zeros(32);
  store<<<1, 32>>>(out, kFixed ? 20 : 17);
  return verdict(out, 32, [](int) { return 7; });
}
