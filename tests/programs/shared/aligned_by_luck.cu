// An array of ints is read 16 bytes at a time, which works only because it is the first variable.
#include "../program.cuh"

__global__ void copy(int4* out) {
  __shared__ __align__(kFixed ? 16 : 4) int row[32];
  count_into(row, 32);
  out[threadIdx.x] = reinterpret_cast<const int4*>(row)[threadIdx.x];  // expect here: underaligned shared
}
// expect: 16-byte aligned only by luck
// expect: declare row `alignas(16)`

int main() {
  int* out = zeros(32);
  copy<<<1, 8>>>(reinterpret_cast<int4*>(out));
  return verdict(out, 32, same);
}
