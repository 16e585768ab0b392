// A block barrier does not cover the tile of the other block in the cluster.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int tile[32];
  count_into(tile, 32);
  cluster_sync();
  tile[threadIdx.x] = thread_in_grid() ^ 32;  // and here
  kFixed ? cluster_sync() : __syncthreads();
  out[thread_in_grid()] = in_peer(tile)[threadIdx.x];  // expect here: race shared
  cluster_sync();
}
// expect: cure: ...cluster barrier

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
