// Several host threads allocate, launch and free at once.
#include "kernels.cuh"

int main() {
  constexpr int kThreads = 4;
  int* all = counting(kThreads * kCount);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([part = all + t * kCount] {
      for (int round = 0; round < 50; ++round) {
        int* spare = zeros(kCount);
        add<<<1, kCount, 0, cudaStreamPerThread>>>(part, 1);
        check(cudaStreamSynchronize(cudaStreamPerThread));
        check(cudaFree(spare));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return verdict(all, kThreads * kCount, [](int i) { return i + 50; });
}
