// Correct: blocks exchange values in place, between grid barriers.
#include "instructions.cuh"

__global__ void rotate(int* values, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; ++round) {
    const int next = values[(grid.thread_rank() + 64) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

int main() {
  int* values = counting(256);
  int rounds = 3;
  void* arguments[] = {&values, &rounds};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 4, 64, arguments));
  return verdict(values, 256, [](int i) { return (i + 192) % 256; });
}
