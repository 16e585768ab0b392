// Has the functions by which a static runtime of CUDA 11 is known, and starts as the real one does.
#include <dlfcn.h>

extern "C" {

void __cudaRegisterFatBinary() {}
void cudaThreadExit() {}
void cudaThreadSetCacheConfig() {}

int cudaDeviceSynchronize() {
  void* get_table = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetExportTable");
  const void* table = nullptr;
  return reinterpret_cast<int (*)(const void**, const void*)>(get_table)(&table, nullptr);
}
}

int main() { return cudaDeviceSynchronize(); }
