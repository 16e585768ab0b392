// Kernels whose lanes part and meet again, and kernels that wait in vain. The first argument names
// one. Every wait here ends by itself in the end, so that a fault in tilefuzz cannot hang a GPU.
#include <cooperative_groups.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "waits.cuh"

namespace cg = cooperative_groups;

constexpr int kThreads = 96;
constexpr int kCells = 1237;  // the lanes of one warp leave a strided loop at different turns
constexpr int kSteps = 5;

enum class Meeting { Grid, Block, NamedBarrier };

__host__ __device__ __noinline__ unsigned blend(const unsigned* cells, int i) {
  return 3 * cells[i] + cells[kCells - 1 - i] + 5 * cells[(i + 1) % kCells];
}

template <Meeting MEETING, bool COUNTS>
__global__ void evolve(unsigned* cells) {
  unsigned* now = cells;
  unsigned* next = cells + kCells;
  for (int step = 0; step < kSteps; ++step) {
    for (int i = blockIdx.x * kThreads + threadIdx.x; i < kCells; i += gridDim.x * kThreads) {
      next[i] = blend(now, i);
      if (COUNTS) atomicAdd(cells + 2 * kCells, 1);
    }
    if (MEETING == Meeting::Grid) cg::this_grid().sync();
    if (MEETING == Meeting::Block) __syncthreads();
    if (MEETING == Meeting::NamedBarrier) __barrier_sync_count(1, kThreads);
    unsigned* const old = now;
    now = next;
    next = old;
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(3);
}

void expect_evolution(void (*kernel)(unsigned*), int blocks) {
  std::vector<unsigned> expected(kCells);
  for (int i = 0; i < kCells; ++i) expected[i] = i * 2654435761U;
  unsigned* cells = nullptr;
  check(cudaMalloc(&cells, (2 * kCells + 1) * sizeof *cells));
  check(cudaMemset(cells, 0, (2 * kCells + 1) * sizeof *cells));
  check(cudaMemcpy(cells, expected.data(), kCells * sizeof *cells, cudaMemcpyHostToDevice));
  void* arguments[] = {&cells};
  check(cudaLaunchCooperativeKernel(kernel, blocks, kThreads, arguments));

  std::vector<unsigned> other(kCells);
  for (int step = 0; step < kSteps; ++step) {
    for (int i = 0; i < kCells; ++i) other[i] = blend(expected.data(), i);
    expected.swap(other);
  }
  check(cudaMemcpy(other.data(), cells + kCells, kCells * sizeof *cells, cudaMemcpyDeviceToHost));
  if (other == expected) return;
  std::puts("wrong");
  std::exit(4);
}

void ragged_loops() {
  expect_evolution(evolve<Meeting::Grid, false>, 5);
  expect_evolution(evolve<Meeting::Grid, true>, 5);
  expect_evolution(evolve<Meeting::Block, false>, 1);
  expect_evolution(evolve<Meeting::Block, true>, 1);
  expect_evolution(evolve<Meeting::NamedBarrier, false>, 1);
  expect_evolution(evolve<Meeting::NamedBarrier, true>, 1);
}

int main(int /*count*/, char** arguments) {
  const std::map<std::string, void (*)()> scenarios = {
      {"ragged_loops", ragged_loops},
      {"missing_arrival", [] { await_phase<<<2, 64>>>(66, 0); }},
      {"missing_bytes", [] { await_phase<<<2, 64>>>(64, 4096); }},
      {"suspended", [] { await_phase<true><<<2, 64>>>(65, 0); }},
      {"multiplying", [] { await_while_multiplying<<<2, 128>>>(nullptr); }},
      {"slow_producer", [] { await_slow_producer<<<1, 64>>>(); }},
      {"held_lock", [] { take_lock<<<2, 64>>>(); }},
      {"named_barrier", [] { meet_at_named_barrier<<<1, 96>>>(); }},
      {"cluster_barrier", [] { meet_in_cluster<<<2, 32>>>(); }}};
  scenarios.at(arguments[1])();
  check(cudaDeviceSynchronize());
  std::puts("ok");
}
