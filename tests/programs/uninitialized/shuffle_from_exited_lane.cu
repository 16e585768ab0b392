// Lanes past the data return early, and the rest add up what they shuffle from them.
#include "instructions.cuh"

__global__ void sum(int* out, int count) {
  if (!kFixed && threadIdx.x >= count) return;
  int value = threadIdx.x < count ? 1 : 0;
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(kAllLanes, value, distance);  // expect here: uninitialized-read
  }
  if (threadIdx.x == 0) *out = value;
}
// expect: reaches global memory...shuffled from lane 20

int main() {
  int* out = zeros(1);
  sum<<<1, 32>>>(out, 20);
  return verdict(out, 1, [](int) { return 20; });
}
