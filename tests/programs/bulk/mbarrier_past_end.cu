// The launch asks for the tile, and forgets the barrier behind it.
#include "instructions.cuh"

__global__ void stage(const int* in, int* out) {
  extern __shared__ __align__(16) int window[];
  bulk_load(window, in, 96, window + 24);  // expect here: out-of-bounds shared
  copy_out(out, window, 24);
}
// expect: the mbarrier starts 0 bytes past the end of dynamic shared memory (96 bytes

int main() {
  int* out = zeros(24);
  stage<<<1, 1, kFixed ? 104 : 96>>>(counting(24), out);
  return verdict(out, 24, same);
}
