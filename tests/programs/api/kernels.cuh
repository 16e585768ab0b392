// The kernel with which these programs exercise the host's calls.
#pragma once

#include <thread>
#include <vector>

#include "../program.cuh"

constexpr int kCount = 32;

static __global__ void add(int* values, int addend) { values[threadIdx.x] += addend; }

inline void require(bool condition) {
  if (condition) return;
  std::puts("wrong");
  std::exit(4);
}
