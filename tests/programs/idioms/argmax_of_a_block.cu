// Correct: two levels of shuffles over structs. Lanes past the last warp read no slot, and the result is broadcast.
#include "instructions.cuh"

struct Best {
  float value;
  short index;
};

__device__ Best best_of_warp(Best own) {
  for (int step = 16; step > 0; step /= 2) {
    const Best other{__shfl_down_sync(kAllLanes, own.value, step),
                     static_cast<short>(__shfl_down_sync(kAllLanes, own.index, step))};
    if (other.value > own.value) own = other;
  }
  return own;
}

__global__ void argmax(int* out, int rows) {
  __shared__ Best slots[32], winner;
  for (int row = 0; row < rows; ++row) {
    Best best = best_of_warp({-fabsf(threadIdx.x - 30.0F * row), static_cast<short>(threadIdx.x)});
    if (lane_id() == 0) slots[warp_id()] = best;
    __syncthreads();
    if (warp_id() == 0) {
      best = best_of_warp(lane_id() < blockDim.x / 32 ? slots[lane_id()] : Best{-INFINITY, 0});
      if (lane_id() == 0) winner = best;
    }
    __syncthreads();
    if (threadIdx.x == winner.index) out[row] = threadIdx.x;
  }
}

int main() {
  int* out = zeros(3);
  argmax<<<1, 96>>>(out, 3);
  return verdict(out, 3, [](int row) { return 30 * row; });
}
