// 128 values of 4 bits take 128 bytes of shared memory, but the barrier counts only the 64 that are copied.
#include "copies.cuh"

__global__ void copy(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(kFixed ? sizeof tile / 2 : sizeof tile);
    load_row(tile, map, 0, full);
  }
  full.wait(0);  // expect here: deadlock
  out[threadIdx.x] = tile[threadIdx.x / 2 * 4 + threadIdx.x % 2];
}
// expect: expected 128 bytes, 64 arrived

int main() {
  int* out = zeros(16);
  copy<<<1, 16>>>(map_of_rows(counting(16), CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B, 128, 1, 64), out);
  return verdict(out, 16, same);
}
