// A buffer is replaced by a new one, which an allocator would put at the old address.
#include "../program.cuh"

__global__ void number(int* out) {
  out[threadIdx.x] = threadIdx.x;  // expect here: use-after-free global write, 4 bytes
}
// expect: the memory was freed: it lies at offset 0 of an allocation (128 bytes)

int main() {
  int* stale = zeros(32);
  check(cudaFree(stale));
  int* fresh = zeros(64);
  number<<<1, 32>>>(kFixed ? fresh : stale);
  return verdict(fresh, 32, same);
}
