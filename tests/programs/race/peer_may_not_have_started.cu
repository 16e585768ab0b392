// A block writes to its peer's shared memory before anything shows that the peer is running.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int tile[32];
  if (kFixed) cluster_sync();
  in_peer(tile)[threadIdx.x] = thread_in_grid() ^ 32;  // expect here: race shared
  cluster_sync();
  out[thread_in_grid()] = tile[threadIdx.x];
}
// expect: may not have started

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
