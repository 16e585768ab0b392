// The host passes a map that it never encoded.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: bad-tensor-map
  copy_out(out, tile, 32);
}
// expect: are not an encoded tensor map

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(kFixed ? make_map(counting(32), {8, 4}, 8, {8, 4}) : CUtensorMap{}, out);
  return verdict(out, 32, same);
}
