// A cluster barrier does not complete st.async; only its mbarrier does.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) full.arrive_and_expect(sizeof tile);
  cluster_sync();
  start_store_to_peer(tile + threadIdx.x, thread_in_grid() ^ 32, full);  // and here
  kFixed ? full.wait(0) : cluster_sync();
  out[thread_in_grid()] = tile[threadIdx.x];  // expect here: race shared
  full.wait(0);
  cluster_sync();
}
// expect: cure: ...mbarrier

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out);
  return verdict(out, 64, same);
}
