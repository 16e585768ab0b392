// Correct: threads claim slots by compare-and-swap. The winner stores a payload, and all count by atomics.
#include "instructions.cuh"

__global__ void insert(int* keys, int* payloads, int* counts) {
  const int key = 1 + thread_in_grid() % 24;
  for (int slot = key * key % 32;; slot = (slot + 1) % 32) {
    const int found = atomicCAS(keys + slot, 0, key);
    if (found == 0) payloads[slot] = key - 1;
    if (found != 0 && found != key) continue;
    atomicAdd(counts + slot, 1);
    return;
  }
}

__global__ void list(const int* keys, const int* payloads, const int* counts, int* out) {
  const int payload = payloads[threadIdx.x];
  if (keys[threadIdx.x] != 0) out[payload] = counts[threadIdx.x];
}

int main() {
  int* keys = zeros(32);
  int* payloads = partly_counting(32, 0);
  int* counts = zeros(32);
  int* out = zeros(24);
  insert<<<3, 64>>>(keys, payloads, counts);
  list<<<1, 32>>>(keys, payloads, counts, out);
  return verdict(out, 24, [](int) { return 8; });
}
