// smoothing ELEMENT_BYTES MEBIBYTES: one launch that touches that much memory, half of it read by
// several threads and half written. It prints the launch's seconds and the process's peak KiB.
#include <sys/resource.h>

#include <chrono>
#include <cstdint>
#include <string>

#include "../gpu/timing.cuh"

template <class T>
__global__ void add_neighbours(const T* from, T* to, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i] + from[min(i + 1, count - 1)];
}

template <class T>
double seconds_of_launch(std::size_t touched_bytes) {
  constexpr int kThreads = 256;
  const int count = static_cast<int>(touched_bytes / 2 / sizeof(T)) + 1;
  T* from = allocate<T>(count);
  T* to = allocate<T>(count);
  check(cudaMemset(from, 1, count * sizeof(T)));
  const auto start = std::chrono::steady_clock::now();
  add_neighbours<<<(count + kThreads - 1) / kThreads, kThreads>>>(from, to, count);
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main(int /*count*/, char** arguments) {
  const int element_bytes = std::stoi(arguments[1]);
  const std::size_t touched_bytes = std::stoul(arguments[2]) << 20;
  const double seconds = element_bytes == 1   ? seconds_of_launch<std::uint8_t>(touched_bytes)
                         : element_bytes == 2 ? seconds_of_launch<std::uint16_t>(touched_bytes)
                                              : seconds_of_launch<float>(touched_bytes);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%f %ld\n", seconds, usage.ru_maxrss);
}
