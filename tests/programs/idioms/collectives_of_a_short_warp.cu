// Correct: the full mask names lanes that do not exist or have exited, and no value is taken from them.
#include "instructions.cuh"

__global__ void count(int* out, int active) {
  if (threadIdx.x >= active) return;
  const int voters = __popc(__ballot_sync(kAllLanes, true));
  __syncwarp();
  out[threadIdx.x] = __shfl_sync(kAllLanes, voters, 0);
}

int main() {
  int* out = zeros(40);
  count<<<1, 48>>>(out, 40);
  return verdict(out, 40, [](int i) { return i < 32 ? 32 : 8; });
}
