// Correct: a thread peeks at a phase that is still open, does other work, and waits later or not at all.
#include "instructions.cuh"

__global__ void overlap(int* out) {
  __shared__ int value;
  __shared__ Mbarrier ready;
  ready.set_up(1);
  if (threadIdx.x == 64) {
    __nanosleep(1000);
    value = 7;
    ready.arrive();
  } else if (warp_id() < 2) {
    const bool was_ready = ready.try_wait(0);
    if (warp_id() == 1) return;
    if (!was_ready) ready.wait(0);
    out[threadIdx.x] = value;
  }
}

int main() {
  int* out = zeros(32);
  overlap<<<1, 96>>>(out);
  return verdict(out, 32, [](int) { return 7; });
}
