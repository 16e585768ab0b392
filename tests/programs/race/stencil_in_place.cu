// A block barrier does not hold back the next block, which owns the last element that this one reads.
#include "instructions.cuh"

__global__ void shift_left(const int* in, int* out) {
  const int next = in[thread_in_grid() + 1];  // and here
  __syncthreads();
  out[thread_in_grid()] = next;  // expect here: race global
}

int main() {
  int* in = counting(65);
  int* out = kFixed ? zeros(64) : in;
  shift_left<<<2, 32>>>(in, out);
  return verdict(out, 64, [](int i) { return i + 1; });
}
