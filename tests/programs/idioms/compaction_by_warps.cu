// Correct: one lane reserves slots for the lanes that are active with it.
#include "instructions.cuh"

__global__ void keep_multiples(int* count, int* kept) {
  if (thread_in_grid() % 3 != 0) return;
  const cg::coalesced_group group = cg::coalesced_threads();
  int first = 0;
  if (group.thread_rank() == 0) first = atomicAdd(count, group.size());
  const int slot = group.shfl(first, 0) + group.thread_rank();
  kept[slot] = slot;
}

int main() {
  int* kept = partly_counting(64, 0);
  keep_multiples<<<3, 64>>>(zeros(1), kept);
  return verdict(kept, 64, same);
}
