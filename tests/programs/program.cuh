// What every test program shares. Each exits with 0 and prints "ok" if its result is right, with 3 on a CUDA
// error, and with 4 on a wrong result.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <tilefuzz/bounded.cuh>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

constexpr int kMostInts = 4096;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(3);
}

template <class T>
T* on_device(const T* values, int count) {
  T* copy = nullptr;
  check(cudaMalloc(&copy, count * sizeof(T)));
  check(cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

// An allocation that holds 0, step, 2 * step and so on.
inline int* counting(int count, int step = 1) {
  int values[kMostInts];
  for (int i = 0; i < count; ++i) values[i] = i * step;
  return on_device(values, count);
}

inline int* zeros(int count) { return counting(count, 0); }

// The exit status, by whether element i of `result` is expected(i) throughout.
template <class Function>
int verdict(const int* result, int count, Function expected) {
  int values[kMostInts];
  check(cudaGetLastError());
  check(cudaMemcpy(values, result, count * sizeof(int), cudaMemcpyDeviceToHost));
  bool right = true;
  for (int i = 0; i < count; ++i) right = right && values[i] == expected(i);
  std::puts(right ? "ok" : "wrong");
  return right ? 0 : 4;
}

inline int same(int i) { return i; }

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// The whole block writes 0, 1, 2 and so on to a tile.
__device__ __forceinline__ void count_into(int* tile, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = i;
  __syncthreads();
}

// The whole block copies a tile, once every thread has come this far.
__device__ __forceinline__ void copy_out(int* out, const int* tile, int count) {
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] = tile[i];
}
