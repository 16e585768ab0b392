// A relaxed arrival releases no memory.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int tile[32];
  tile[threadIdx.x] = thread_in_grid() ^ 32;  // and here
  kFixed ? cluster_arrive() : __cluster_barrier_arrive_relaxed();
  cluster_wait();
  out[thread_in_grid()] = in_peer(tile)[threadIdx.x];  // expect here: race shared
  cluster_sync();
}

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
