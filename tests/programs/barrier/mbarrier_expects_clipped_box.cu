// A box that overhangs its tensor still counts in full, and the barrier expects only the part inside.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out, int bytes) {
  __shared__ __align__(128) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  full.arrive_and_expect(bytes);
  start_box_load(tile, map, 0, 0, full);  // and here
  full.wait(0);                           // expect here: deadlock
  copy_out(out, tile, 24);
}
// expect: expected 96 bytes, 128 arrived

int main() {
  int* out = zeros(24);
  load<<<1, 1>>>(make_map(counting(24), {8, 3}, 8, {8, 4}), out, kFixed ? 128 : 96);
  return verdict(out, 24, same);
}
