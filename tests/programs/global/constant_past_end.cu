// A lookup in constant memory takes one index too many.
#include "../program.cuh"

__constant__ int squares[4] = {0, 1, 4, 9};

__global__ void look_up(int* out, int count) {
  out[threadIdx.x] = squares[threadIdx.x % count];  // expect here: out-of-bounds const read, 4 bytes
}
// expect: starts 0 bytes past the end of ...squares (16 bytes)

int main() {
  int* out = zeros(32);
  look_up<<<1, 32>>>(out, kFixed ? 4 : 5);
  return verdict(out, 32, [](int i) { return i % 4 * (i % 4); });
}
