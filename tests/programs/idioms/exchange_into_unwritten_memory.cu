// Correct: an exchange is used as a store, and what it returns is dropped.
#include "instructions.cuh"

__global__ void publish(int* out) { atomicExch(out + threadIdx.x, threadIdx.x); }

int main() {
  int* out = partly_counting(32, 0);
  publish<<<1, 32>>>(out);
  return verdict(out, 32, same);
}
