// Host and device share a managed variable and a managed allocation, across a reset.
__managed__ int total = 5;

__global__ void add_to_total(const int* addend) { total += *addend; }

int main() {
  int* addend = nullptr;
  if (cudaMallocManaged(&addend, sizeof(int)) != cudaSuccess) return 3;
  *addend = 10;
  total += 1;
  add_to_total<<<1, 1>>>(addend);
  if (cudaDeviceSynchronize() != cudaSuccess) return 3;
  const bool right = total == 16;
  cudaDeviceReset();
  cudaFree(addend);
  return right ? 0 : 4;
}
