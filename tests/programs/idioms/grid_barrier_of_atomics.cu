// Correct: a home-made grid barrier, for few enough blocks that all are resident.
#include "instructions.cuh"

__device__ __forceinline__ void grid_barrier(int* arrivals, int goal) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrivals, 1);
    while (*static_cast<volatile int*>(arrivals) < goal) {
    }
    __threadfence();
  }
  __syncthreads();
}

__global__ void reverse(int* values, int* arrivals) {
  const int mirrored = values[255 - thread_in_grid()];
  grid_barrier(arrivals, gridDim.x);
  values[thread_in_grid()] = mirrored;
}

int main() {
  int* values = counting(256);
  reverse<<<4, 64>>>(values, zeros(1));
  return verdict(values, 256, [](int i) { return 255 - i; });
}
