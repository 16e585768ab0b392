// A list of neighbours is shorter than the loop over it.
#include "instructions.cuh"

__global__ void mark(int* out, int found, int visited) {
  int neighbours[16];
  for (int i = 0; i < found; ++i) neighbours[i] = i;
  for (int i = 0; i < visited; ++i) out[neighbours[i] & 7] = i;  // expect here: uninitialized-read local
}
// expect: goes into an address...at offset 28 of the stack frame of mark

int main() {
  int* out = zeros(8);
  mark<<<1, 1>>>(out, kFixed ? 8 : 7, 8);
  return verdict(out, 8, same);
}
