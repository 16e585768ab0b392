// Correct: a map may lie in constant memory.
#include "instructions.cuh"

__constant__ CUtensorMap constant_map;

__global__ void load(int* out) {
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &constant_map, 0, 0, sizeof tile, &barrier);
  copy_out(out, tile, 32);
}

int main() {
  const CUtensorMap map = make_map(counting(32), {8, 4}, 8, {8, 4});
  int* out = zeros(32);
  check(cudaMemcpyToSymbol(constant_map, &map, sizeof map));
  load<<<1, 1>>>(out);
  return verdict(out, 32, same);
}
