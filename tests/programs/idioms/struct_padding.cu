// Correct: structs are copied whole, padding and all, through shared and global memory.
#include "instructions.cuh"

struct alignas(16) Entry {
  char tag;
  int key;
  short weight;
};

__global__ void build(Entry* entries) {
  __shared__ Entry staged[32];
  staged[threadIdx.x].tag = 1;
  staged[threadIdx.x].key = 31 - threadIdx.x;
  staged[threadIdx.x].weight = 2;
  __syncthreads();
  entries[threadIdx.x] = staged[31 - threadIdx.x];
}

__global__ void use(const Entry* entries, int* out) {
  const Entry entry = entries[threadIdx.x];
  if (entry.tag == 1) out[entry.key] = entry.weight;
}

int main() {
  auto* entries = reinterpret_cast<Entry*>(partly_counting(32 * 4, 0));
  int* out = zeros(32);
  build<<<1, 32>>>(entries);
  use<<<1, 32>>>(entries, out);
  return verdict(out, 32, [](int) { return 2; });
}
