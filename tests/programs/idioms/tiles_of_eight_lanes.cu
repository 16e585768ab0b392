// Correct: groups within a warp go round a loop different numbers of times, each with its own mask.
#include "instructions.cuh"

__global__ void rotate(int* out) {
  __shared__ int ring[64];
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int* own = ring + tile.meta_group_rank() * 8;
  int value = tile.thread_rank();
  for (int round = 0; round < tile.meta_group_rank(); ++round) {
    own[tile.thread_rank()] = value;
    tile.sync();
    value = own[(tile.thread_rank() + 1) % 8];
    tile.sync();
  }
  out[threadIdx.x] = value;
}

int main() {
  int* out = zeros(64);
  rotate<<<1, 64>>>(out);
  return verdict(out, 64, [](int i) { return (i + i / 8) % 8; });
}
