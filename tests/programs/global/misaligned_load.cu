// A view starts two elements into its allocation, and is read four at a time.
#include "../program.cuh"

__global__ void copy(const int4* in, int4* out) {
  out[threadIdx.x] = in[threadIdx.x];  // expect here: misaligned global read, 16 bytes
}
// expect: must be 16-byte aligned, and is only 8-byte aligned, at offset 8 of an allocation

int main() {
  constexpr int kOffset = kFixed ? 4 : 2;
  int* out = zeros(32);
  copy<<<1, 8>>>(reinterpret_cast<int4*>(counting(64) + kOffset), reinterpret_cast<int4*>(out));
  return verdict(out, 32, [](int i) { return i + kOffset; });
}
