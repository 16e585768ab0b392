// `red` returns no value, so the thread has seen no release, whatever fence follows.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* arrivals, int* out) {
  if (blockIdx.x == 0) *data = 7;  // and here
  asm volatile("red.release.gpu.add.s32 [%0], 1;" ::"l"(arrivals) : "memory");
  __threadfence();
  if (kFixed) await(arrivals, 2);
  if (blockIdx.x == 1) *out = *data;  // expect here: race global
}

int main() {
  int* out = zeros(1);
  hand_over<<<2, 1>>>(zeros(1), zeros(1), out);
  return verdict(out, 1, [](int) { return 7; });
}
