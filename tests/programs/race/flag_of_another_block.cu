// The reader waits for block 0, and reads what block 1 wrote.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* flags, int* out, int awaited) {
  if (blockIdx.x < 2) {
    data[blockIdx.x] = 7;  // and here
    store_release(flags + blockIdx.x, 1);
  } else {
    await(flags + awaited, 1);
    *out = data[1];  // expect here: race global
  }
}
// expect: the earlier write by...block (1,0,0)

int main() {
  int* out = zeros(1);
  hand_over<<<3, 1>>>(zeros(2), zeros(2), out, kFixed ? 1 : 0);
  return verdict(out, 1, [](int) { return 7; });
}
