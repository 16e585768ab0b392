// The last row of a box is read before the box has arrived.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[4][8];
  __shared__ Mbarrier full;
  full.set_up(1);
  full.arrive_and_expect(sizeof tile);
  start_box_load(tile, map, 0, 0, full);  // and here
  if (kFixed) full.wait(0);
  *out = tile[3][7];  // expect here: race shared
  full.wait(0);
}
// expect: cure: ...mbarrier

int main() {
  int* out = zeros(1);
  load<<<1, 1>>>(make_map(counting(32), {8, 4}, 8, {8, 4}), out);
  return verdict(out, 1, [](int) { return 31; });
}
