// An array that is passed by value is indexed in place, past its end.
#include "../program.cuh"

struct Weights {
  int values[4];
};

__global__ void look_up(const __grid_constant__ Weights weights, int* out, int count) {
  out[threadIdx.x] = weights.values[threadIdx.x % count];  // expect here: out-of-bounds param read, 4 bytes
}
// expect: starts 0 bytes past the end of ...(16 bytes)

int main() {
  int* out = zeros(32);
  look_up<<<1, 32>>>({{0, 1, 2, 3}}, out, kFixed ? 4 : 5);
  return verdict(out, 32, [](int i) { return i % 4; });
}
