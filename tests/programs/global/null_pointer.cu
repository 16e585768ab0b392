// An optional argument is used without a test.
#include "../program.cuh"

__global__ void add_bias(const int* bias, int* out) {
  if (kFixed && bias == nullptr) return;
  out[threadIdx.x] += bias[threadIdx.x];  // expect here: out-of-bounds global read, 4 bytes
}
// expect: the address is null

int main() {
  int* out = counting(32);
  add_bias<<<1, 32>>>(nullptr, out);
  return verdict(out, 32, same);
}
