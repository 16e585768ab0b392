// What the timed programs share. Each prints a line for a kernel: its name, its median milliseconds
// and a hash of its result, separated by tabs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

// -DSHRINK=8 divides every side by 8, for a device that is slow.
#ifndef SHRINK
#define SHRINK 1
#endif
constexpr int kShrink = SHRINK;

inline void check(int status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::fprintf(stderr, "error %d at line %d\n", status, line);
  std::exit(1);
}

template <class T>
T* allocate(std::size_t count) {
  T* values = nullptr;
  check(cudaMalloc(&values, count * sizeof(T)));
  return values;
}

// Whole numbers in [-reach, reach], so that sums are exact in any order.
template <class T>
T* random_values(std::size_t count, int reach = 1) {
  static std::uint32_t state = 1;
  std::vector<T> pattern(std::min<std::size_t>(count, (1 << 20) + 7));
  for (T& value : pattern) {
    state = state * 1664525 + 1013904223;
    value = T(static_cast<float>(static_cast<int>(state >> 8) % (2 * reach + 1) - reach));
  }
  T* values = allocate<T>(count);
  for (std::size_t at = 0; at < count; at += pattern.size()) {
    const std::size_t size_bytes = std::min(pattern.size(), count - at) * sizeof(T);
    check(cudaMemcpy(values + at, pattern.data(), size_bytes, cudaMemcpyHostToDevice));
  }
  return values;
}

// Of the last bytes of a result. The smallest result has 16 MiB at full size.
inline std::uint64_t hash_before(const void* end) {
  std::vector<std::uint64_t> words((1 << 17) / kShrink / kShrink);
  const std::size_t size_bytes = words.size() * sizeof words[0];
  check(cudaMemcpy(words.data(), static_cast<const char*>(end) - size_bytes, size_bytes,
                   cudaMemcpyDeviceToHost));
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) hash = (hash << 7 | hash >> 57) * 31 + word;
  return hash;
}

// Launches follow each other with no wait between them, so the host's share of each is hidden
// unless it is longer than the kernel.
template <class Launch>
void measure(const char* name, const void* result_end, Launch launch) {
  constexpr int kRepeats = kShrink == 1 ? 7 : 3;
  if (kShrink == 1) launch();
  check(cudaDeviceSynchronize());
  cudaEvent_t events[kRepeats + 1];
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  for (const cudaEvent_t event : events) {
    launch();
    check(cudaEventRecord(event));
  }
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  float milliseconds[kRepeats];
  for (int i = 0; i < kRepeats; ++i) {
    check(cudaEventElapsedTime(&milliseconds[i], events[i], events[i + 1]));
  }
  std::sort(milliseconds, milliseconds + kRepeats);
  std::printf("%s\t%f\t%lx\n", name, milliseconds[kRepeats / 2], hash_before(result_end));
}
