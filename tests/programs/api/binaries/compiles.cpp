// Compiles a kernel with NVRTC, and overruns a buffer with it through the driver's interface.
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>
#include <string>

// A toolkit need not hold a libcuda to link against.
#define QUOTED(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&name)>(dlsym(driver, QUOTED(name)))

namespace {

constexpr const char* kSource = R"(
extern "C" __global__ void fill(int* values) { values[threadIdx.x] = 1; })";

void check(int status) {
  if (status != 0) std::exit(3);
}

std::string compile(bool to_cubin) {
  nvrtcProgram program = nullptr;
  const char* option = to_cubin ? "-arch=sm_90" : "-lineinfo";
  check(nvrtcCreateProgram(&program, kSource, "made.cu", 0, nullptr, nullptr));
  check(nvrtcCompileProgram(program, 1, &option));
  size_t size_bytes = 0;
  check((to_cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &size_bytes));
  std::string image(size_bytes, '\0');
  check((to_cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()));
  return image;
}

}  // namespace

// With an argument, it makes a cubin and asks for no line information.
int main(int argc, char** /*argv*/) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return 2;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction fill = nullptr;
  CUdeviceptr values = 0;
  void* arguments[] = {&values};
  check(DRIVER(cuInit)(0));
  check(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
  check(DRIVER(cuCtxSetCurrent)(context));
  check(DRIVER(cuModuleLoadData)(&module, compile(argc > 1).c_str()));
  check(DRIVER(cuModuleGetFunction)(&fill, module, "fill"));
  check(DRIVER(cuMemAlloc)(&values, 31 * sizeof(int)));
  check(DRIVER(cuLaunchKernel)(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  check(DRIVER(cuCtxSynchronize)());
}
