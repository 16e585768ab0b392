// A shift to the left forgets that the first element has nowhere to go.
#include "../program.cuh"

__global__ void shift_left(int* out) {
  const int i = threadIdx.x;
  if (i > 0 || !kFixed) out[i - 1] = i;  // expect here: out-of-bounds global write, 4 bytes
}
// expect: lane 0
// expect: starts 4 bytes before an allocation (128 bytes)

int main() {
  int* out = zeros(32);
  shift_left<<<1, 32>>>(out);
  return verdict(out, 31, [](int i) { return i + 1; });
}
