// The map is copied to global memory, behind a 16-byte header.
#include "instructions.cuh"

__global__ void load(const int* map, int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, map, 0, 0, sizeof tile, &barrier);  // expect here: misaligned global
  copy_out(out, tile, 32);
}
// expect: the tensor map must be 64-byte aligned, and is only 16-byte aligned

int main() {
  const CUtensorMap map = make_map(counting(32), {8, 4}, 8, {8, 4});
  int* copy = zeros(64) + (kFixed ? 32 : 4);
  int* out = zeros(32);
  check(cudaMemcpy(copy, &map, sizeof map, cudaMemcpyHostToDevice));
  load<<<1, 1>>>(copy, out);
  return verdict(out, 32, same);
}
