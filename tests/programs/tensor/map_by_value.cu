// Taking the address of an ordinary parameter copies it to the stack.
#include "instructions.cuh"

#ifdef FIXED
__global__ void load(const __grid_constant__ CUtensorMap map, int* out) {
#else
__global__ void load(const CUtensorMap map, int* out) {
#endif
  __shared__ __align__(128) int tile[32];
  __shared__ std::uint64_t barrier;
  load_box(tile, &map, 0, 0, sizeof tile, &barrier);  // expect here: bad-tensor-map
  copy_out(out, tile, 32);
}
// expect: lies at offset ... of the stack frame of ...load
// expect: declare the parameter `const __grid_constant__`

int main() {
  int* out = zeros(32);
  load<<<1, 1>>>(make_map(counting(32), {8, 4}, 8, {8, 4}), out);
  return verdict(out, 32, same);
}
