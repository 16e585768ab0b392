// The fence comes too early to cover the data.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    __threadfence();
    *data = 7;  // and here
    if (kFixed) __threadfence();
    atomicExch(flag, 1);
  } else {
    await(flag, 1);
    *out = *data;  // expect here: race global
  }
}

int main() {
  int* out = zeros(1);
  hand_over<<<2, 1>>>(zeros(1), zeros(1), out);
  return verdict(out, 1, [](int) { return 7; });
}
