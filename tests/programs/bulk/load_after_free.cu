// The source of a bulk load is freed before the launch.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out) {
  __shared__ __align__(16) int tile[32];
  __shared__ std::uint64_t barrier;
  bulk_load(tile, in, sizeof tile, &barrier);  // expect here: use-after-free global read, 128 bytes
  copy_out(out, tile, 32);
}
// expect: the memory was freed: it lies at offset 0 of an allocation (128 bytes)

int main() {
  int* in = counting(32);
  int* out = zeros(32);
  if (!kFixed) check(cudaFree(in));
  stage<<<1, 1>>>(in, out);
  return verdict(out, 32, same);
}
