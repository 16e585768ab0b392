// The two blocks are too far apart to be resident together, but nothing promises their order.
#include "instructions.cuh"

__global__ void wrap(int* out, int slots) {
  out[blockIdx.x % slots] = blockIdx.x;  // expect here: race global
}

int main() {
  int* out = zeros(4096);
  wrap<<<4096, 1>>>(out, kFixed ? 4096 : 4095);
  return verdict(out, 4096, same);
}
