// Each program here prints one line for each question. NAME.txt holds a GPU's answers.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <string>

inline std::string name_of(cudaError_t error) {
  cudaGetLastError();
  return cudaGetErrorName(error);
}

inline void answer(const std::string& question, const std::string& text) {
  std::printf("%s: %s\n", question.c_str(), text.c_str());
  std::fflush(stdout);
}
inline void answer(const std::string& question, cudaError_t error) {
  answer(question, name_of(error));
}
inline void answer(const std::string& question, long long number) {
  answer(question, std::to_string(number));
}

template <typename T>
T* zeros(size_t count = 1) {
  T* pointer = nullptr;
  cudaMalloc(&pointer, count * sizeof(T));
  cudaMemset(pointer, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return pointer;
}

template <typename T>
T value_at(const T* pointer) {
  T value{};
  cudaDeviceSynchronize();
  cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}
