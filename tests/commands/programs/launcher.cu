// Launches, in order, the kernels that its arguments name. One that starts with ! is a script that
// the process turns into, and one with ? a script that it waits for. Also builds as a library, with
// -DLIBRARY.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int kCount = 32;

namespace demo {

template <int Value>
__global__ void fill(int* data, int shift) {
  data[threadIdx.x + shift] = Value;  // overrun
}

}  // namespace demo

__global__ void skewed(int* data, int shift_bytes) {
  *reinterpret_cast<int*>(reinterpret_cast<char*>(data) + shift_bytes) = 1;
}

__device__ __forceinline__ int peek(const int* data, int index) {
  return data[index];  // overread
}

__global__ void two_faults(const int* in, int* out, int index) {
  out[index] = peek(in, index) + 1;  // second fault
}

extern "C" void launch(const char* word) {
  int* data = nullptr;
  cudaMalloc(&data, kCount * sizeof(int));  // allocation
  const std::string name = word;
  if (name == "fill") demo::fill<7><<<1, kCount>>>(data, 0);
  if (name == "overrun") demo::fill<7><<<1, kCount>>>(data, 1);  // launch
  if (name == "skewed") skewed<<<1, 1>>>(data, 2);
  if (name == "two_faults") two_faults<<<1, 1>>>(data, data, kCount);
  int first = 0;
  cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
  if (name == "fill") std::printf("%d\n", first);
  if (word[0] == '!') execlp("sh", "sh", "-c", word + 1, nullptr);
  if (word[0] == '?') std::system(word + 1);  // NOLINT(bugprone-command-processor)
  if (name == "fail") std::exit(5);
  cudaFree(data);
}

#ifndef LIBRARY
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) launch(argv[i]);
}
#endif
