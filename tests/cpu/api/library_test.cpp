#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "stand_in.hpp"

namespace tilefuzz::cpu::api {
namespace {

using Library = StandIn;

void* entry_point(const char* name, unsigned version) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault);
  return function;
}

TEST_F(Library, AnEntryPointIsTheRevisionOfTheVersionAskedFor) {
  EXPECT_EQ(entry_point("cuMemAlloc", 12000), dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
  EXPECT_EQ(entry_point("cuCtxCreate", 11000), dlsym(RTLD_DEFAULT, "cuCtxCreate_v2"));
  EXPECT_EQ(entry_point("cuCtxCreate", 13000), dlsym(RTLD_DEFAULT, "cuCtxCreate_v4"));
  for (const std::string name :
       {"cuGraphAddDependencies", "cuMemPrefetchAsync", "cuGraphGetEdges"}) {
    EXPECT_EQ(entry_point(name.c_str(), 12010), dlsym(RTLD_DEFAULT, name.c_str()));
    EXPECT_EQ(entry_point(name.c_str(), 12030), dlsym(RTLD_DEFAULT, (name + "_v2").c_str()));
  }
  EXPECT_NE(entry_point("cuTensorMapEncodeTiled", 12000), nullptr);
  EXPECT_EQ(entry_point("cuNoSuchThing", 12000), nullptr);
}

TEST_F(Library, AnEntryPointHasThePerThreadStreamIfThatIsAskedFor) {
  void* function = nullptr;
  ASSERT_SUCCEEDS(cuGetProcAddress("cuLaunchKernel", &function, 12000,
                                   CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
  EXPECT_EQ(function, dlsym(RTLD_DEFAULT, "cuLaunchKernel_ptsz"));
  EXPECT_EQ(entry_point("cuLaunchKernel", 12000), dlsym(RTLD_DEFAULT, "cuLaunchKernel"));
}

TEST_F(Library, TheLoadingModeIsThatOfTheEnvironment) {
  CUmoduleLoadingMode mode = CU_MODULE_LAZY_LOADING;
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  ASSERT_SUCCEEDS(cuModuleGetLoadingMode(&mode));
  EXPECT_EQ(mode, CU_MODULE_EAGER_LOADING);
  unsetenv("CUDA_MODULE_LOADING");
  ASSERT_SUCCEEDS(cuModuleGetLoadingMode(&mode));
  EXPECT_EQ(mode, CU_MODULE_LAZY_LOADING);
  CUfunctionLoadingState state{};
  ASSERT_SUCCEEDS(cuFuncIsLoaded(&state, append));
  EXPECT_EQ(state, CU_FUNCTION_LOADING_STATE_LOADED);
}

TEST_F(Library, ACallThatIsNotOfferedIsUnchecked) {
  EXPECT_EQ(cudaDestroyExternalMemory(nullptr), cudaErrorNotSupported);
  EXPECT_STREQ(cudaGetErrorName(cudaGetLastError()), "cudaErrorNotSupported");
  const std::vector<Unchecked> unchecked = device.end_case().unchecked;
  ASSERT_EQ(unchecked.size(), 1);
  EXPECT_EQ(unchecked[0].what, "cudaDestroyExternalMemory");
}

TEST_F(Library, ADriverCallOfANewerToolkitResolvesAndIsNamed) {
  void* function = nullptr;
  ASSERT_EQ(cuGetProcAddress("cuGraphGetId", &function, 13010, 0, nullptr), CUDA_SUCCESS);
  ASSERT_NE(function, nullptr);
  EXPECT_EQ(reinterpret_cast<CUresult (*)()>(function)(), CUDA_ERROR_NOT_SUPPORTED);
  const std::vector<Unchecked> unchecked = device.end_case().unchecked;
  ASSERT_EQ(unchecked.size(), 1);
  EXPECT_EQ(unchecked[0].what, "cuGraphGetId");
}

// PyTorch listens to it as it starts.
TEST_F(Library, TheDriversLogIsEmptyAndNotUnchecked) {
  CUlogsCallbackHandle handle = nullptr;
  const auto listen = [](void*, CUlogLevel, char*, std::size_t) { ADD_FAILURE(); };
  ASSERT_EQ(cuLogsRegisterCallback(listen, nullptr, &handle), CUDA_SUCCESS);
  std::string text = "old";
  std::size_t size_bytes = text.size();
  ASSERT_EQ(cuLogsDumpToMemory(nullptr, text.data(), &size_bytes, 0), CUDA_SUCCESS);
  EXPECT_EQ(size_bytes, 0);
  EXPECT_EQ(cuLogsUnregisterCallback(handle), CUDA_SUCCESS);
  EXPECT_TRUE(device.end_case().unchecked.empty());
}

TEST_F(Library, AResetGivesVariablesTheirFirstValues) {
  const auto seven = [&] {
    CUdeviceptr address = 0;
    cuModuleGetGlobal(&address, nullptr, module, "seven");
    return reinterpret_cast<int*>(address);
  };
  value = seven();
  ASSERT_SUCCEEDS(launch(1));
  EXPECT_EQ(on_device(seven()), 71);
  ASSERT_SUCCEEDS(cudaDeviceReset());
  EXPECT_EQ(on_device(seven()), 7);
}

TEST_F(Library, ARefusedTensorMapNamesItsRule) {
  CUtensorMap map{};
  const cuuint64_t dimension = 64;
  const cuuint32_t box = 3;
  const cuuint32_t step = 1;
  EXPECT_EQ(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, value, &dimension,
                                   &dimension, &box, &step, {}, {}, {}, {}),
            CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(only_finding().message, "a row of the box must be a multiple of 16 bytes, and is 12");
}

TEST_F(Library, LinksUnitsOfPtx) {
  std::string caller = R"(.version 8.0 .target sm_90 .address_size 64
    .extern .global .u32 seven;
    .visible .entry bump() { red.global.add.u32 [seven], 1; ret; })";
  std::string kernels = kKernels;
  CUlinkState linker = nullptr;
  void* image = nullptr;
  ASSERT_SUCCEEDS(cuLinkCreate(0, nullptr, nullptr, &linker));
  for (std::string* unit : {&caller, &kernels}) {
    ASSERT_SUCCEEDS(cuLinkAddData(linker, CU_JIT_INPUT_PTX, unit->data(), unit->size(), "", 0,
                                  nullptr, nullptr));
  }
  ASSERT_SUCCEEDS(cuLinkComplete(linker, &image, nullptr));
  ASSERT_SUCCEEDS(cuModuleLoadData(&module, image));
  ASSERT_SUCCEEDS(cuLinkDestroy(linker));

  CUfunction bump = nullptr;
  CUdeviceptr seven = 0;
  ASSERT_SUCCEEDS(cuModuleGetFunction(&bump, module, "bump"));
  ASSERT_SUCCEEDS(cuModuleGetGlobal(&seven, nullptr, module, "seven"));
  ASSERT_SUCCEEDS(cudaLaunchKernel(bump, 1, 1, nullptr, 0, nullptr));
  EXPECT_EQ(on_device(reinterpret_cast<int*>(seven)), 8);
}

}  // namespace
}  // namespace tilefuzz::cpu::api
