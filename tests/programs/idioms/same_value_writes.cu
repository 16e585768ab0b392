// Correct: lanes, warps and blocks all store the same values in the same places.
#include "instructions.cuh"

__global__ void redundant(int* changed, int* out) {
  __shared__ int row[32];
  row[lane_id()] = lane_id();
  *changed = 1;
  __syncthreads();
  out[lane_id()] = row[31 - lane_id()];
}

int main() {
  int* out = zeros(32);
  redundant<<<3, 128>>>(zeros(1), out);
  return verdict(out, 32, [](int i) { return 31 - i; });
}
