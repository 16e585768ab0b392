// Two unwritten values may be equal, but they do not cancel.
#include "instructions.cuh"

__global__ void growth(const int* before, const int* after, int* out) {
  const int i = threadIdx.x;
  out[i] = after[i] - before[i];  // expect here: uninitialized-read global
}

int main() {
  const int written = kFixed ? 32 : 31;
  int* out = counting(32);
  growth<<<1, 32>>>(partly_counting(32, written), partly_counting(32, written), out);
  return verdict(out, 32, [](int) { return 0; });
}
