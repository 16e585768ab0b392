// Correct: a ragged warp reduction shuffles from lanes outside its mask, and adds only what came from inside.
#include "instructions.cuh"

__global__ void sum(int* out, int count) {
  const unsigned mask = __ballot_sync(kAllLanes, threadIdx.x < count);
  if (threadIdx.x >= count) return;
  int value = 1;
  for (int distance = 16; distance > 0; distance /= 2) {
    const int other = __shfl_down_sync(mask, value, distance);
    if (threadIdx.x + distance < count) value += other;
  }
  if (threadIdx.x == 0) *out = value;
}

int main() {
  int* out = zeros(1);
  sum<<<1, 32>>>(out, 21);
  return verdict(out, 1, [](int) { return 21; });
}
