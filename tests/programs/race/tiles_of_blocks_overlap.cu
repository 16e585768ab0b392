// Each block writes one element more than its share.
#include "instructions.cuh"

__global__ void fill(int* out, int share) {
  if (threadIdx.x < share) out[blockIdx.x * 16 + threadIdx.x] = blockIdx.x;  // expect here: race global
}
// expect: at offset 64 of an allocation

int main() {
  int* out = zeros(33);
  fill<<<2, 32>>>(out, kFixed ? 16 : 17);
  return verdict(out, 32, [](int i) { return i / 16; });
}
