// What the programs here share. Outputs and scratch are left uninitialized, as users leave them.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int kSizes[] = {1, 37, 1000, 20011};

inline void require(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::printf("wrong at line %d\n", line);
  std::exit(4);
}

template <class T>
T* unwritten(std::size_t count) {
  T* values = nullptr;
  require(cudaMalloc(&values, count * sizeof(T)) == cudaSuccess);
  return values;
}

template <class T>
T* uploaded(const std::vector<T>& host) {
  T* values = unwritten<T>(host.size());
  cudaMemcpy(values, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  return values;
}

template <class T>
std::vector<T> downloaded(const T* values, std::size_t count) {
  std::vector<T> host(count);
  require(cudaMemcpy(host.data(), values, count * sizeof(T), cudaMemcpyDeviceToHost) ==
          cudaSuccess);
  return host;
}

inline std::vector<int> scrambled(int count, int limit) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<int>((i * 2654435761U >> 8) % limit);
  return values;
}

// Calls a CUB algorithm once for the size of its scratch, and once to run.
template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  std::size_t size_bytes = 0;
  require(algorithm(nullptr, size_bytes) == cudaSuccess);
  require(algorithm(unwritten<char>(size_bytes + 1), size_bytes) == cudaSuccess);
}
