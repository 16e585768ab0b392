// The block that loads for both waits for itself, and its peer may not have received or read the tile before.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) copy(const int* in, int* out) {
  __shared__ __align__(16) int stage[32];
  __shared__ Mbarrier full[2];
  for (Mbarrier& barrier : full) {
    barrier.set_up(1);
    if (threadIdx.x == 0) barrier.arrive_and_expect(sizeof stage);
  }
  cluster_sync();
  for (int tile = 0; tile < 2; ++tile) {
    if (thread_in_grid() == 0) start_multicast(stage, in + tile * 32, 128, full[tile]);  // expect here: race shared
    full[tile].wait(0);
    out[thread_in_grid()] += stage[threadIdx.x];
    kFixed ? cluster_sync() : __syncthreads();
  }
  cluster_sync();
}

int main() {
  int* out = zeros(64);
  copy<<<2, 32>>>(counting(64), out);
  return verdict(out, 64, [](int i) { return 32 + i % 32 * 2; });
}
