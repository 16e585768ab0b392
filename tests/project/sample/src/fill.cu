#include "fill.hpp"

__global__ void fill_kernel(int* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // BUG
}

void fill_with_ones(int* out, int count) { fill_kernel<<<blocks_for(count), SAMPLE_BLOCK>>>(out); }
