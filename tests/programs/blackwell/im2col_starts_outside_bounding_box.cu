// The kernel starts in the padding of a filter of 3, and the map's corners leave the padding out.
#include "copies.cuh"

__global__ void load_middle_tap(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ Mbarrier full;
  full.set_up(1);
  if (threadIdx.x == 0) {
    full.arrive_and_expect(sizeof tile);
    load_pixels(tile, map, -1, 1, full);  // expect here: out-of-bounds global
  }
  full.wait(0);
  out[threadIdx.x] = tile[threadIdx.x];
}
// expect: covers 0 to 7 in W, and this one starts at -1

int main() {
  int* out = zeros(32);
  const int corner = kFixed ? -1 : 0;
  load_middle_tap<<<1, 32>>>(map_of_pixels(counting(32), 8, corner, corner), out);
  return verdict(out, 32, same);
}
