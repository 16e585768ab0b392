// One warp stores its fragments, and another reads them.
#include "instructions.cuh"

__global__ void store(int* out) {
  __shared__ __align__(16) int tile[64];
  if (warp_id() == 0) stmatrix_x2(&tile[lane_id() % 16 * 4], lane_id(), lane_id() + 32);  // and here
  if (kFixed) __syncthreads();
  if (warp_id() == 1) out[lane_id()] = tile[lane_id()];  // expect here: race shared
}

int main() {
  int* out = zeros(32);
  store<<<1, 64>>>(out);
  return verdict(out, 32, same);
}
