// The first block exits, and then the second reads its tile.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) fetch(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  cluster_sync();
  if (blockIdx.x == 1) {
    __nanosleep(1000);
    out[threadIdx.x] = in_peer(tile)[threadIdx.x];  // expect here: race shared
  }
  if (kFixed) cluster_sync();
}
// expect: block (0,0,0), which may have exited

int main() {
  int* out = zeros(32);
  fetch<<<2, 32>>>(out);
  return verdict(out, 32, same);
}
