// `parent` launches a kernel, and `beside` overruns its buffer.
__global__ void child(int* values) { values[threadIdx.x] = 1; }
__global__ void parent([[maybe_unused]] int* values) {
#ifdef __CUDACC_RDC__
  child<<<1, 8>>>(values);
#endif
}
__global__ void beside(int* values) { values[threadIdx.x + 1] = 2; }

int main() {
  int* values;
  cudaMalloc(&values, 32);
  parent<<<1, 1>>>(values);
  beside<<<1, 8>>>(values);
  return cudaDeviceSynchronize();
}
