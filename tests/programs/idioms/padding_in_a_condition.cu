// Correct: a merge reads one key past its run, and a test of the position decides before that key can.
#include "instructions.cuh"

__global__ void count_smaller(int* out, int count) {
  __shared__ int keys[33];
  count_into(keys, count);
  const int key = static_cast<volatile int*>(keys)[threadIdx.x];
  const bool is_smaller = (threadIdx.x < count) & (key < 10);
  if (is_smaller) atomicAdd(out, 1);
}

int main() {
  int* out = zeros(1);
  count_smaller<<<1, 32>>>(out, 20);
  return verdict(out, 1, [](int) { return 10; });
}
