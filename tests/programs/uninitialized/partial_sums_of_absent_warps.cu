// The second stage of a reduction assumes 32 warps. The value travels on through shuffles.
#include "instructions.cuh"

__global__ void sum(int* out) {
  __shared__ int partial[32];
  if (lane_id() == 0) partial[warp_id()] = 1;
  __syncthreads();
  const int warps = kFixed ? blockDim.x / 32 : 32;
  int value = lane_id() >= warps ? 0 : partial[lane_id()];  // expect here: uninitialized-read shared
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(kAllLanes, value, distance);
  if (threadIdx.x == 0) *out = value;
}
// expect: reaches global memory...at offset 16 of partial

int main() {
  int* out = zeros(1);
  sum<<<1, 128>>>(out);
  return verdict(out, 1, [](int) { return 4; });
}
