// Threads of different warps increment the same bins.
#include "instructions.cuh"

__global__ void histogram(int* out) {
  __shared__ int bins[32];
  count_into(bins, 32);
  if (kFixed) atomicAdd(&bins[lane_id()], 1);
  if (!kFixed) bins[lane_id()] += 1;  // expect here: race shared
  copy_out(out, bins, 32);
}

int main() {
  int* out = zeros(32);
  histogram<<<1, 64>>>(out);
  return verdict(out, 32, [](int i) { return i + 2; });
}
