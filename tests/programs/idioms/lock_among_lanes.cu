// Correct: every lane contends for a lock in shared memory, with fences and atomics at block scope.
#include "instructions.cuh"

__global__ void count(int* out) {
  __shared__ int mutex, total;
  if (threadIdx.x == 0) mutex = total = 0;
  __syncthreads();
  for (bool done = false; !done;) {
    if (atomicCAS_block(&mutex, 0, 1) != 0) continue;
    __threadfence_block();
    total += 1;
    __threadfence_block();
    atomicExch_block(&mutex, 0);
    done = true;
  }
  copy_out(out, &total, 1);
}

int main() {
  int* out = zeros(1);
  count<<<1, 64>>>(out);
  return verdict(out, 1, [](int) { return 64; });
}
