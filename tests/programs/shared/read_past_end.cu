// A shift to the left reads one element past a shared row.
#include "../program.cuh"

__global__ void shift_left(int* out) {
  __shared__ int row[32];
  count_into(row, 32);
  const int next = kFixed ? (threadIdx.x + 1) % 32 : threadIdx.x + 1;
  out[threadIdx.x] = row[next];  // expect here: out-of-bounds shared read, 4 bytes
}
// expect: lane 31
// expect: starts 0 bytes past the end of row (128 bytes

int main() {
  int* out = zeros(32);
  shift_left<<<1, 32>>>(out);
  return verdict(out, 32, [](int i) { return (i + 1) % 32; });
}
