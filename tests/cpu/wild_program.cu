// A kernel that is given host memory. The program says whether it was read or written.
#include <cstdio>

__global__ void wild(int* host, int* copy) {
  *copy = *host;
  *host = 0;
}

__global__ void tame() {}

int main() {
  int secret = 42;
  int* copy = nullptr;
  cudaMallocManaged(&copy, sizeof *copy);
  tame<<<1, 1>>>();
  wild<<<1, 1>>>(&secret, copy);
  cudaDeviceSynchronize();
  std::printf("copy %d, secret %d\n", *copy, secret);
}
