// Correct: atomics on the peer's bins, between two cluster barriers.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) histogram(int* out) {
  __shared__ int bins[16];
  const cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x < 16) bins[threadIdx.x] = 0;
  cluster.sync();
  atomicAdd(cluster.map_shared_rank(bins, lane_id() / 16) + lane_id() % 16, 1);
  cluster.sync();
  if (threadIdx.x < 16) out[blockIdx.x * 16 + threadIdx.x] = bins[threadIdx.x];
}

int main() {
  int* out = zeros(64);
  histogram<<<4, 64>>>(out);
  return verdict(out, 64, [](int) { return 4; });
}
