// A count that nobody wrote bounds a loop.
#include "instructions.cuh"

__global__ void fill(const int* counts, int* out) {
  const int count = counts[3];  // expect here: uninitialized-read global
  for (int i = 0; i < count; ++i) out[i % 4] = i;
}
// expect: decides a branch...at offset 12 of an allocation

int main() {
  int* out = zeros(4);
  fill<<<1, 1>>>(partly_counting(4, kFixed ? 4 : 3), out);
  return verdict(out, 3, same);
}
