// Calls the library as a program of CUDA 12 does. tests/programs/api/test_cuda12.py has real ones.
#include <dlfcn.h>

#include <array>

#include "stand_in.hpp"

namespace tilefuzz::cpu::api {
namespace {

using Cuda12 = StandIn;

template <typename... Arguments>
cudaError_t call_as_cuda12(const char* name, Arguments... arguments) {
  void* function = dlvsym(RTLD_DEFAULT, name, "libcudart.so.12");
  if (function == nullptr) return cudaErrorSymbolNotFound;
  return reinterpret_cast<cudaError_t (*)(Arguments...)>(function)(arguments...);
}

TEST_F(Cuda12, EachVersionHearsOfItsOwnRuntimeAndOthersOfNone) {
  int version = 0;
  ASSERT_SUCCEEDS(call_as_cuda12("cudaRuntimeGetVersion", &version));
  EXPECT_EQ(version / 1000, 12);
  ASSERT_SUCCEEDS(cudaRuntimeGetVersion(&version));
  EXPECT_EQ(version / 1000, 13);
  EXPECT_EQ(dlvsym(RTLD_DEFAULT, "cudaMalloc", "libcudart.so.11.0"), nullptr);
}

TEST_F(Cuda12, PointerAttributesEndSooner) {
  cudaPointerAttributes attributes{.reserved = {-1}};
  ASSERT_SUCCEEDS(call_as_cuda12("cudaPointerGetAttributes", &attributes, value));
  EXPECT_EQ(attributes.hostPointer, value);
  EXPECT_EQ(attributes.reserved[0], -1);
}

TEST_F(Cuda12, PropertiesLieWhereItsHeaderHasThem) {
  std::array<int, 1032 / sizeof(int)> words{};
  ASSERT_SUCCEEDS(call_as_cuda12("cudaGetDeviceProperties_v2", words.data(), 0));
  EXPECT_EQ(words[360 / sizeof(int)], 9) << "major";
  EXPECT_EQ(words[388 / sizeof(int)], 3) << "multiProcessorCount";
  EXPECT_EQ(words[696 / sizeof(int)], 227 * 1024) << "sharedMemPerBlockOptin";
}

TEST_F(Cuda12, GraphCallsTakeNoEdgeData) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t first = nullptr;
  cudaGraphNode_t second = nullptr;
  ASSERT_SUCCEEDS(cudaGraphCreate(&graph, 0));
  ASSERT_SUCCEEDS(cudaGraphAddEmptyNode(&first, graph, nullptr, 0));
  ASSERT_SUCCEEDS(cudaGraphAddEmptyNode(&second, graph, nullptr, 0));
  ASSERT_SUCCEEDS(call_as_cuda12("cudaGraphAddDependencies", graph, &first, &second, size_t{1}));
  size_t count = 0;
  ASSERT_SUCCEEDS(call_as_cuda12("cudaGraphGetEdges_v2", graph, nullptr, nullptr, nullptr, &count));
  EXPECT_EQ(count, 1);
}

}  // namespace
}  // namespace tilefuzz::cpu::api
