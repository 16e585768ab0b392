// `discard` gives up the contents of 128 bytes.
#include "instructions.cuh"

__global__ void twice(int* in, int* out) {
  if (!kFixed) asm volatile("discard.global.L2 [%0], 128;" ::"l"(in) : "memory");
  *out = 2 * in[5];  // expect here: uninitialized-read global
}
// expect: reaches global memory...at offset 20 of an allocation

int main() {
  int* out = zeros(1);
  twice<<<1, 1>>>(counting(32), out);
  return verdict(out, 1, [](int) { return 10; });
}
