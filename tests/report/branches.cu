// A program with one branch that no thread takes, and a kernel that is never launched.
__global__ void store(int* out, int count) {
  out[threadIdx.x] = 1;  // reached
  if (count > 1000) {
    out[threadIdx.x + count] = out[count];  // never reached
  }
}

__global__ void unused(int* out) { out[threadIdx.x] = 2; }  // never launched

int main(int argc, char**) {
  int* out = nullptr;
  cudaMalloc(&out, 32 * sizeof(int));
  store<<<1, 32>>>(out, argc);
  return cudaDeviceSynchronize();
}
