// `first` writes to other GPUs, so the cpu device cannot run it. `second` reads what it would
// write.
__global__ void first(int* value) { asm volatile("multimem.st.b32 [%0], 1;" ::"l"(value)); }

__global__ void second(int* value) { *value += 1; }

int main(int argc, char**) {
  int* value = nullptr;
  cudaMalloc(&value, sizeof(int));
  cudaMemset(value, 0, sizeof(int));
  second<<<1, 1>>>(value);
  first<<<1, 1>>>(value);
  if (argc > 1) second<<<1, 1>>>(value);
}
