// The kernel marks an absent row with the number of rows, and the map claims one more than there are.
#include "copies.cuh"

constexpr int kRows = 3;

__global__ void gather(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(sizeof tile);
    gather_rows(tile, map, {0, 1, 2, kRows}, full);  // expect here: out-of-bounds global read, 32 bytes
  }
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
// expect: the box {8, 1} at {0, 3}

int main() {
  int* out = zeros(32);
  const int claimed_rows = kFixed ? kRows : kRows + 1;
  gather<<<1, 32>>>(map_of_rows(counting(8 * kRows), CU_TENSOR_MAP_DATA_TYPE_INT32, 8, claimed_rows, 32), out);
  return verdict(out, 32, [](int i) { return i < 8 * kRows ? i : 0; });
}
