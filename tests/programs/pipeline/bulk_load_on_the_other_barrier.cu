// Two stages are loading, and the wait is for the wrong one.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int awaited) {
  __shared__ __align__(16) int stages[2][32];
  __shared__ Mbarrier full[2];
  for (int i = 0; i < 2; ++i) {
    full[i].set_up(1);
    if (threadIdx.x == 0) announce_load(stages[i], in, sizeof stages[i], full[i]);  // and here
  }
  full[awaited].wait(0);
  out[threadIdx.x] = stages[0][threadIdx.x];  // expect here: race shared
  full[awaited ^ 1].wait(0);
}

int main() {
  int* out = zeros(32);
  copy<<<1, 32>>>(counting(32), out, kFixed ? 0 : 1);
  return verdict(out, 32, same);
}
