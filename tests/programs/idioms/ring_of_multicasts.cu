// Correct: each block loads half of a stage for both, and consumers release it in both blocks at block scope.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) sum(const int* in, int* out, int tiles) {
  __shared__ __align__(16) int stage[32];
  __shared__ Mbarrier full, empty;
  full.set_up(1);
  empty.set_up(2);
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  __cluster_barrier_arrive_relaxed();
  cluster_wait();
  const int half = blockIdx.x * 16;
  for (int tile = 0; tile < tiles; ++tile) {
    if (threadIdx.x == 32) {
      empty.wait(tile % 2 ^ 1);
      full.arrive_and_expect(sizeof stage);
      start_multicast(stage + half, in + tile * 32 + half, sizeof stage / 2, full);
    } else if (warp_id() == 0) {
      full.wait(tile % 2);
      out[blockIdx.x * 32 + threadIdx.x] += stage[threadIdx.x];
      __syncwarp();
      if (threadIdx.x == 0) empty.arrive();
      if (threadIdx.x == 1) empty.arrive_in_peer();
    }
  }
  if (threadIdx.x == 32) empty.wait(tiles % 2 ^ 1);  // The peer's last arrival needs this block.
}

int main() {
  int* out = zeros(64);
  sum<<<2, 64>>>(counting(160), out, 5);
  return verdict(out, 64, [](int i) { return 320 + i % 32 * 5; });
}
