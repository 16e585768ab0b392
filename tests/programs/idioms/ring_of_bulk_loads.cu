// Correct: the producer refills stages with no proxy fence, one lane releases for each warp, and the producer leaves
// before its last loads have landed.
#include "instructions.cuh"

__global__ void copy(const int* in, int* out, int tiles) {
  __shared__ __align__(16) int stages[3][64];
  __shared__ Mbarrier full[3], empty[3];
  for (Mbarrier& barrier : full) barrier.set_up(1);
  for (Mbarrier& barrier : empty) barrier.set_up(2);
  for (int tile = 0; tile < tiles; ++tile) {
    const int stage = tile % 3;
    const int parity = tile / 3 % 2;
    if (threadIdx.x == 64) {
      empty[stage].wait(parity ^ 1);
      announce_load(stages[stage], in + tile * 64, sizeof stages[stage], full[stage]);
    } else if (warp_id() < 2) {
      full[stage].wait(parity);
      out[tile * 64 + threadIdx.x] = stages[stage][63 - threadIdx.x];
      __syncwarp();
      if (lane_id() == 0) empty[stage].arrive();
    }
  }
}

int main() {
  int* out = zeros(704);
  copy<<<1, 96>>>(counting(704), out, 11);
  return verdict(out, 704, [](int i) { return i ^ 63; });
}
