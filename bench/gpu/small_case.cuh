// The kernel of the small cases, which a harness fuzzes and a plain loop repeats.
#pragma once

constexpr int kMostElements = 1024;

__global__ void negate_each(const float* from, float* to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = -from[i];
}

inline void negate(const float* from, float* to, int count) {
  constexpr int kThreads = 128;
  negate_each<<<(count + kThreads - 1) / kThreads, kThreads>>>(from, to, count);
}
