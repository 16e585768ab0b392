// Each pair of warps has a barrier of its own, and a warp reads from the other pair.
#include "instructions.cuh"

__global__ void exchange(int* out, int distance) {
  __shared__ int tile[128];
  count_into(tile, 128);
  tile[threadIdx.x] = threadIdx.x ^ distance;  // and here
  named_sync(1 + threadIdx.x / 64, 64);
  out[threadIdx.x] = tile[threadIdx.x ^ distance];  // expect here: race shared
}

int main() {
  int* out = zeros(128);
  exchange<<<1, 128>>>(out, kFixed ? 32 : 64);
  return verdict(out, 128, same);
}
