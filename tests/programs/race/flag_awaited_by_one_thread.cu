// One thread waits for the flag, and another warp of its block does not wait for that thread.
#include "instructions.cuh"

__global__ void hand_over(int* data, int* flag, int* out) {
  if (thread_in_grid() == 0) {
    *data = 7;  // and here
    store_release(flag, 1);
  }
  if (thread_in_grid() == 64) await(flag, 1);
  if (kFixed) __syncthreads();
  if (thread_in_grid() == 96) *out = *data;  // expect here: race global
}

int main() {
  int* out = zeros(1);
  hand_over<<<2, 64>>>(zeros(1), zeros(1), out);
  return verdict(out, 1, [](int) { return 7; });
}
