// Correct: the last block reads what the first wrote, having synchronized only with the one between them.
#include "instructions.cuh"

__global__ void relay(int* data, int* flags, int* out) {
  if (blockIdx.x > 0) await(flags + blockIdx.x - 1, 1);
  if (blockIdx.x == 0) *data = 7;
  if (blockIdx.x == 2) *out = *data;
  store_release(flags + blockIdx.x, 1);
}

int main() {
  int* out = zeros(1);
  relay<<<3, 1>>>(zeros(1), zeros(3), out);
  return verdict(out, 1, [](int) { return 7; });
}
