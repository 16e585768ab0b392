// The fence before the flag reaches only the writer's own block.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    *data = 7;  // and here
    kFixed ? __threadfence() : __threadfence_block();
    atomicExch(flag, 1);
  } else {
    await(flag, 1);
    *out = *data;  // expect here: race global
  }
}
// expect: cure: ...__threadfence

int main() {
  int* out = zeros(1);
  hand_over<<<2, 1>>>(zeros(1), zeros(1), out);
  return verdict(out, 1, [](int) { return 7; });
}
