// One overrun, to be found however the code is linked and loaded.
__global__ void fill(int* values) { values[threadIdx.x] = 1; }  // at fault

extern "C" int overrun() {
  int* values = nullptr;
  if (cudaMalloc(&values, 31 * sizeof(int)) != cudaSuccess) return 3;  // allocated
  fill<<<1, 32>>>(values);                                             // launched
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
