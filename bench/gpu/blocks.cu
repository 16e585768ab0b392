// blocks COUNT BYTES: allocates that many blocks, and fills each by a launch before it allocates
// the next. It prints the milliseconds that took, the device's MiB in use, and those after freeing.
#include <chrono>
#include <string>

#include "timing.cuh"

__global__ void fill(float4* values, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) values[i] = {1, 2, 3, 4};
}

float4* filled_block(std::size_t count) {
  constexpr int kThreads = 256;
  float4* values = allocate<float4>(count);
  fill<<<(count + kThreads - 1) / kThreads, kThreads>>>(values, count);
  return values;
}

double used_mib() {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &total_bytes));
  return static_cast<double>(total_bytes - free_bytes) / (1 << 20);
}

int main(int /*count*/, char** arguments) {
  std::vector<float4*> blocks(std::stoul(arguments[1]));
  const std::size_t count = std::stoul(arguments[2]) / sizeof(float4);
  filled_block(1);  // loads the kernel
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (float4*& block : blocks) block = filled_block(count);
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  const double full_mib = used_mib();
  for (float4* block : blocks) check(cudaFree(block));
  std::printf("%f %f %f\n", time.count(), full_mib, used_mib());
}
