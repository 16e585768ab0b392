// Bulk groups belong to the thread that made them.
#include "instructions.cuh"

__global__ void store(int* out, int waiter) {
  __shared__ __align__(16) int tile[32];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = round * 32 + threadIdx.x;  // expect here: race shared
    publish_shared();
    if (threadIdx.x == 0) start_store(out + round * 32, tile, sizeof tile);  // and here
    if (threadIdx.x == waiter) finish_stores();
    __syncthreads();
  }
}

int main() {
  int* out = zeros(64);
  store<<<1, 32>>>(out, kFixed ? 0 : 1);
  return verdict(out, 64, same);
}
