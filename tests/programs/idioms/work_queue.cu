// Correct: persistent blocks draw tiles from a counter, and hand each number round through shared memory.
#include "instructions.cuh"

__global__ void work(int* next, int* out, int tiles) {
  __shared__ int tile;
  while (true) {
    if (threadIdx.x == 0) tile = atomicAdd(next, 1);
    __syncthreads();
    const int mine = tile;
    __syncthreads();
    if (mine >= tiles) return;
    out[mine * 64 + threadIdx.x] = mine * 64 + threadIdx.x;
  }
}

int main() {
  int* out = partly_counting(640, 0);
  work<<<3, 64>>>(zeros(1), out, 10);
  return verdict(out, 640, same);
}
