// Only the peer's mbarrier shows that a copy between blocks has read its source.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ __align__(16) int mine[32], theirs[32];
  __shared__ Mbarrier full;
  mine[threadIdx.x] = thread_in_grid() ^ 32;
  proxy_fence();
  full.set_up(1);
  if (threadIdx.x == 0) full.arrive_and_expect(sizeof theirs);
  cluster_sync();
  if (threadIdx.x == 0) start_copy_to_peer(theirs, mine, sizeof mine, full);  // and here
  full.wait(0);
  if (kFixed) cluster_sync();
  mine[threadIdx.x] = theirs[threadIdx.x];  // expect here: race shared
  cluster_sync();
  out[thread_in_grid()] = mine[threadIdx.x];
}

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
