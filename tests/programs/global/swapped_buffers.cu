// Correct: one register points at two allocations in turn.
#include "../program.cuh"

__global__ void increment(int* from, int* to, int rounds) {
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    to[threadIdx.x] = from[threadIdx.x] + 1;
    int* const written = to;
    to = from;
    from = written;
  }
}

int main() {
  int* first = counting(32);
  increment<<<1, 32>>>(first, zeros(32), 4);
  return verdict(first, 32, [](int i) { return i + 4; });
}
