// Correct: a producer and two consumer warps pass two buffers back and forth by arrive and sync.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ int buffers[2][64];
  constexpr int kFull = 1;
  constexpr int kEmpty = 3;
  for (int tile = 0; tile < tiles; ++tile) {
    const int slot = tile % 2;
    if (warp_id() == 2) {
      if (tile >= 2) named_sync(kEmpty + slot, 96);
      for (int i = lane_id(); i < 64; i += 32) buffers[slot][i] = in[tile * 64 + i];
      named_arrive(kFull + slot, 96);
    } else {
      named_sync(kFull + slot, 96);
      out[tile * 64 + threadIdx.x] = buffers[slot][threadIdx.x];
      if (tile + 2 < tiles) named_arrive(kEmpty + slot, 96);
    }
  }
}

int main() {
  int* out = zeros(448);
  copy<<<1, 96>>>(counting(448), out, 7);
  return verdict(out, 448, same);
}
