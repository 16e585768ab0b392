// The driver's modules and libraries, which are the same thing here.
#include "cpu/api/modules.hpp"

#include <cstdlib>
#include <string_view>

#include "cpu/api/device_state.hpp"
#include "cpu/api/driver/jit_options.hpp"

namespace tilefuzz::cpu::api {
namespace {

CUlibrary library_of(CUmodule module) { return reinterpret_cast<CUlibrary>(module); }

}  // namespace

TILEFUZZ_EXPORT CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return driver_call([&] { deref(module) = the<Modules>().load_file(path); });
}

TILEFUZZ_EXPORT CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                                            CUjit_option* options, void** values) {
  return driver_call([&] {
    clear_logs(count, options, values);
    deref(module) = the<Modules>().load(image);
  });
}

TILEFUZZ_EXPORT CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

TILEFUZZ_EXPORT CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

TILEFUZZ_EXPORT CUresult cuLibraryLoadData(CUlibrary* library, const void* image,
                                           CUjit_option* options, void** values, unsigned count,
                                           CUlibraryOption*, void**, unsigned) {
  return cuModuleLoadDataEx(reinterpret_cast<CUmodule*>(library), image, count, options, values);
}

TILEFUZZ_EXPORT CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option*,
                                               void**, unsigned, CUlibraryOption*, void**,
                                               unsigned) {
  return cuModuleLoad(reinterpret_cast<CUmodule*>(library), path);
}

TILEFUZZ_EXPORT CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return driver_call([&] {
    const char* chosen = std::getenv("CUDA_MODULE_LOADING");
    const bool is_eager = chosen != nullptr && std::string_view(chosen) == "EAGER";
    deref(mode) = is_eager ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
  });
}

// A program cannot tell when a module is read here.
TILEFUZZ_EXPORT CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return driver_call([&] {
    the<Modules>().function(function);
    deref(state) = CU_FUNCTION_LOADING_STATE_LOADED;
  });
}

TILEFUZZ_EXPORT CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driver_call([&] { deref(module) = reinterpret_cast<CUmodule>(library); });
}

TILEFUZZ_EXPORT CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return driver_call([&] {
    auto& modules = the<Modules>();
    deref(module) = modules.handle_of(*modules.function(function).module);
  });
}

TILEFUZZ_EXPORT CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return cuFuncGetModule(reinterpret_cast<CUmodule*>(library),
                         reinterpret_cast<CUfunction>(kernel));
}

// clang-format off
TILEFUZZ_DRIVER_AS(cuModuleUnload, (CUmodule module), cudaLibraryUnload(library_of(module)))
TILEFUZZ_DRIVER_AS(cuModuleGetFunction, (CUfunction* function, CUmodule module, const char* name),
                   cudaLibraryGetKernel(reinterpret_cast<CUkernel*>(function), library_of(module),
                                        name))
TILEFUZZ_DRIVER_AS(cuModuleGetFunctionCount, (unsigned* count, CUmodule module),
                   cudaLibraryGetKernelCount(count, library_of(module)))
TILEFUZZ_DRIVER_AS(cuModuleEnumerateFunctions, (CUfunction* all, unsigned room, CUmodule module),
                   cudaLibraryEnumerateKernels(reinterpret_cast<CUkernel*>(all), room,
                                               library_of(module)))
TILEFUZZ_DRIVER_AS(cuModuleGetGlobal,
                   (CUdeviceptr* address, size_t* size_bytes, CUmodule module, const char* name),
                   cudaLibraryGetGlobal(reinterpret_cast<void**>(address), size_bytes,
                                        library_of(module), name))
TILEFUZZ_DRIVER_AS(cuLibraryUnload, (CUlibrary library), cudaLibraryUnload(library))
TILEFUZZ_DRIVER_AS(cuLibraryGetKernel, (CUkernel* kernel, CUlibrary library, const char* name),
                   cudaLibraryGetKernel(kernel, library, name))
TILEFUZZ_DRIVER_AS(cuLibraryGetKernelCount, (unsigned* count, CUlibrary library),
                   cudaLibraryGetKernelCount(count, library))
TILEFUZZ_DRIVER_AS(cuLibraryEnumerateKernels, (CUkernel* all, unsigned room, CUlibrary library),
                   cudaLibraryEnumerateKernels(all, room, library))
TILEFUZZ_DRIVER_AS(cuLibraryGetGlobal,
                   (CUdeviceptr* address, size_t* size_bytes, CUlibrary library, const char* name),
                   cudaLibraryGetGlobal(reinterpret_cast<void**>(address), size_bytes, library, name))
TILEFUZZ_DRIVER_AS(cuLibraryGetManaged,
                   (CUdeviceptr* address, size_t* size_bytes, CUlibrary library, const char* name),
                   cudaLibraryGetGlobal(reinterpret_cast<void**>(address), size_bytes, library, name))
TILEFUZZ_DRIVER_AS(cuKernelGetFunction, (CUfunction* function, CUkernel kernel),
                   cudaGetFuncBySymbol(function, kernel))
// clang-format on

}  // namespace tilefuzz::cpu::api
