// A block reads the tile of its peer in the cluster, one element too far.
#include "instructions.cuh"

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out, int shift) {
  __shared__ int tile[32];
  tile[threadIdx.x] = blockIdx.x * 32 + threadIdx.x;
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  const int* peer = static_cast<const int*>(__cluster_map_shared_rank(tile, blockIdx.x ^ 1));
  out[blockIdx.x * 32 + threadIdx.x] = peer[threadIdx.x + shift];  // expect here: out-of-bounds shared read, 4 bytes
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
// expect: lane 31
// expect: starts 0 bytes past the end of tile (128 bytes

int main() {
  int* out = zeros(64);
  exchange<<<2, 32>>>(out, kFixed ? 0 : 1);
  return verdict(out, 64, [](int i) { return i ^ 32; });
}
