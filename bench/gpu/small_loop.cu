// The same small cases in a plain loop, each in allocations of its exact size, which memcheck needs
// to see an overrun. It runs as many as its argument says, and prints how many that is per second.
#include <chrono>
#include <string>

#include "small_case.cuh"
#include "timing.cuh"

void run_case(int count) {
  std::vector<float> values(count, static_cast<float>(count));
  float* from = allocate<float>(count);
  float* to = allocate<float>(count);
  check(cudaMemcpy(from, values.data(), count * sizeof(float), cudaMemcpyHostToDevice));
  negate(from, to, count);
  check(cudaMemcpy(values.data(), to, count * sizeof(float), cudaMemcpyDeviceToHost));
  check(std::count(values.begin(), values.end(), static_cast<float>(-count)) - count);
  check(cudaFree(from));
  check(cudaFree(to));
}

int main(int /*count*/, char** arguments) {
  const int cases = std::stoi(arguments[1]);
  allocate<float>(1);  // keeps the driver from unmapping its pool after each case
  run_case(1);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < cases; ++i) run_case(1 + i * 37 % kMostElements);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", cases / seconds.count());
}
