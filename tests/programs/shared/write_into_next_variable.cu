// An array that is sized for one warp is filled by two, and its neighbour takes the rest.
#include "../program.cuh"

__global__ void add_pairs(int* out) {
  __shared__ int left[kFixed ? 64 : 32];
  __shared__ int right[64];
  count_into(right, 64);
  left[threadIdx.x] = 1;  // expect here: out-of-bounds shared write, 4 bytes
  __syncthreads();
  out[threadIdx.x] = left[threadIdx.x / 2] + right[threadIdx.x];
}
// expect: warp 1
// expect: starts 0 bytes past the end of left (128 bytes

int main() {
  int* out = zeros(64);
  add_pairs<<<1, 64>>>(out);
  return verdict(out, 64, [](int i) { return i + 1; });
}
