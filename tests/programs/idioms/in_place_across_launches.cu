// Correct: each launch reads what other blocks wrote in the launch before.
#include "instructions.cuh"

__global__ void step(const int* in, int* out) { out[thread_in_grid()] = in[127 - thread_in_grid()] + 1; }

int main() {
  int* even = counting(128);
  int* odd = partly_counting(128, 0);
  for (int round = 0; round < 2; ++round) {
    step<<<4, 32>>>(even, odd);
    step<<<4, 32>>>(odd, even);
  }
  return verdict(even, 128, [](int i) { return i + 4; });
}
