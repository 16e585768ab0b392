// The map outlives the allocation that it describes.
#include "instructions.cuh"

__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: use-after-free global read
  copy_out(out, tile, 32);
}
// expect: the memory was freed: ...an allocation (128 bytes)

int main() {
  int* in = counting(32);
  int* out = zeros(32);
  const CUtensorMap map = make_map(in, {8, 4}, 8, {8, 4});
  if (!kFixed) check(cudaFree(in));
  load<<<1, 1>>>(map, out);
  return verdict(out, 32, same);
}
