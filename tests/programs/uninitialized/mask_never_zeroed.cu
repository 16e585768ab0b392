// Each thread adds a bit to a mask that nobody has cleared.
#include "instructions.cuh"

__global__ void set_bit(int* masks) {
  masks[threadIdx.x] |= 1 << threadIdx.x;  // expect here: uninitialized-read global
}

int main() {
  int* masks = partly_counting(8, kFixed ? 8 : 0);
  set_bit<<<1, 8>>>(masks);
  return verdict(masks, 8, [](int i) { return i | 1 << i; });
}
