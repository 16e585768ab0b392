// The shuffle waits for lanes that went past it, and those wait for the block.
#include "instructions.cuh"

__global__ void broadcast(int* out, unsigned mask) {
  int value = threadIdx.x;
  if (threadIdx.x < 16) value = __shfl_sync(mask, value, 3);  // expect here: barrier-misuse
  asm volatile("barrier.sync 0;" ::: "memory");               // and here
  out[threadIdx.x] = value;
}

int main() {
  int* out = zeros(32);
  broadcast<<<1, 32>>>(out, kFixed ? 0xffff : kAllLanes);
  return verdict(out, 32, [](int i) { return i < 16 ? 3 : i; });
}
