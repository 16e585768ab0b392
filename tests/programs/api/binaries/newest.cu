// Only the code for sm_90 overruns. The last call is one that CUDA 13.1 added.
__global__ void shift(int* values) {
#if __CUDA_ARCH__ >= 900
  ++values;
#endif
  values[threadIdx.x] = 1;
}

int main() {
  int* values;
  cudaMalloc(&values, 32);
  shift<<<1, 8>>>(values);
  cudaDeviceSynchronize();
#if CUDART_VERSION >= 13010
  unsigned id;
  cudaGraphGetId(nullptr, &id);
#endif
}
