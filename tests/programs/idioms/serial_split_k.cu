// Correct: slices add to one tile in turn. One thread's release, after a barrier, carries the whole block's stores.
#include "instructions.cuh"

__global__ void accumulate(int* turn, int* tile) {
  if (threadIdx.x == 0) await(turn, blockIdx.x);
  __syncthreads();
  tile[threadIdx.x] = (blockIdx.x == 0 ? 0 : tile[threadIdx.x]) + threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) store_release(turn, blockIdx.x + 1);
}

int main() {
  int* tile = partly_counting(64, 0);
  accumulate<<<4, 64>>>(zeros(1), tile);
  return verdict(tile, 64, [](int i) { return 4 * i; });
}
