// Correct: lanes with the same key elect a leader, which adds for them all and hands out their slots.
#include "instructions.cuh"

__global__ void bucket(int* counts, int* slots, int count) {
  const int i = thread_in_grid();
  if (i >= count || i % 5 == 4) return;
  const int key = i % 5;
  const unsigned peers = __match_any_sync(__activemask(), key);
  const int leader = __ffs(peers) - 1;
  int first;
  if (lane_id() == leader) first = atomicAdd(&counts[key], __popc(peers));
  first = __shfl_sync(peers, first, leader);
  slots[key * 20 + first + __popc(peers & ((1U << lane_id()) - 1))] = key;
}

int main() {
  int* slots = zeros(80);
  bucket<<<2, 64>>>(zeros(4), slots, 100);
  return verdict(slots, 80, [](int i) { return i / 20; });
}
