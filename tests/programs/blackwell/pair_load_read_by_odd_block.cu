// Only the even block's barrier hears that the rows have come, and the odd block reads its own at once.
#include "copies.cuh"

__global__ void __cluster_dims__(2) copy(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  cluster_sync();
  if (threadIdx.x == 0) load_row_for_pair(tile, map, blockIdx.x, full);  // and here
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) full.arrive_and_expect(2 * sizeof tile);
    full.wait(0);
  }
  if (kFixed) cluster_sync();
  out[thread_in_grid()] = tile[threadIdx.x];  // expect here: race shared
  cluster_sync();
}

int main() {
  int* out = zeros(64);
  copy<<<2, 32>>>(map_of_rows(counting(64), CU_TENSOR_MAP_DATA_TYPE_INT32, 32, 2, 128), out);
  return verdict(out, 64, same);
}
