// A shift to the right reads the reserved memory below the first variable, which hardware allows.
#include "../program.cuh"

__global__ void shift_right(int* out) {
  __shared__ int row[32];
  count_into(row, 32);
  const int i = threadIdx.x;
  out[i] = row[kFixed ? (i + 31) % 32 : i - 1];  // expect here: out-of-bounds shared read, 4 bytes
}
// expect: lane 0
// expect: starts 4 bytes before row (128 bytes

int main() {
  int* out = zeros(32);
  shift_right<<<1, 32>>>(out);
  return verdict(out, 32, [](int i) { return (i + 31) % 32; });
}
