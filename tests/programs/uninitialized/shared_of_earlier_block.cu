// Only the first block fills its table. The second may find it in place, or not.
#include "instructions.cuh"

__global__ void look_up(int* out) {
  __shared__ int table[32];
  if (kFixed || blockIdx.x == 0) count_into(table, 32);
  out[thread_in_grid()] = table[31 - threadIdx.x];  // expect here: uninitialized-read shared
}

int main() {
  int* out = zeros(64);
  look_up<<<2, 32>>>(out);
  return verdict(out, 64, [](int i) { return 31 - i % 32; });
}
