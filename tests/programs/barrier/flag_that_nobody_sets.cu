// Each block waits for the one before it, and so does the first.
#include "instructions.cuh"

__global__ void chain(int* flags, int* out) {
  if (!kFixed || blockIdx.x > 0) await(flags + blockIdx.x, 1);  // expect here: deadlock
  out[blockIdx.x] = blockIdx.x;
  store_release(flags + blockIdx.x + 1, 1);
}
// expect: waits for a change in global memory

int main() {
  int* out = zeros(3);
  chain<<<3, 1>>>(zeros(4), out);
  return verdict(out, 3, same);
}
