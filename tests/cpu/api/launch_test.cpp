#include "stand_in.hpp"

namespace tilefuzz::cpu::api {
namespace {

using Launch = StandIn;
using testing::HasSubstr;

TEST_F(Launch, TakesArgumentsOneByOneOrAsOneBuffer) {
  ASSERT_SUCCEEDS(launch(1));
  struct {
    int* value;
    int digit;
  } packed{value, 2};
  size_t size_bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                   &size_bytes, CU_LAUNCH_PARAM_END};
  ASSERT_SUCCEEDS(cuLaunchKernel(append, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT_EQ(result(), 12);
  EXPECT_EQ(device.end_case().launches, 2);
}

TEST_F(Launch, OneThatBreaksALimitDoesNotRunAndSaysWhich) {
  EXPECT_EQ(launch(1, nullptr, 256), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(result(), 0);
  const Finding finding = only_finding();
  EXPECT_EQ(finding.kind, Kind::ApiError);
  EXPECT_EQ(finding.kernel, "append");
  EXPECT_THAT(finding.message, HasSubstr("allow 128 threads, and a block has 256"));
}

TEST_F(Launch, MuchSharedMemoryNeedsOptingIn) {
  constexpr int kMostBytes = 227 * 1024;
  constexpr auto kAttribute = cudaFuncAttributeMaxDynamicSharedMemorySize;
  EXPECT_NE(launch(1, nullptr, 1, 48 * 1024 + 1), cudaSuccess);
  EXPECT_THAT(only_finding().cure, HasSubstr("cudaFuncSetAttribute"));
  EXPECT_NE(cudaFuncSetAttribute(append, kAttribute, kMostBytes + 1), cudaSuccess);
  ASSERT_SUCCEEDS(cudaFuncSetAttribute(append, kAttribute, kMostBytes));
  ASSERT_SUCCEEDS(launch(2, nullptr, 1, kMostBytes));
  EXPECT_EQ(result(), 2);
  int blocks = 0;
  ASSERT_SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 32, 100'000));
  EXPECT_EQ(blocks, 2);
  // A fifth of the SM, until it is rounded up to 128 bytes.
  ASSERT_SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, append, 32, 45'670));
  EXPECT_EQ(blocks, 4);
  size_t room_bytes = 0;
  ASSERT_SUCCEEDS(cudaOccupancyAvailableDynamicSMemPerBlock(&room_bytes, append, 5, 32));
  EXPECT_EQ(room_bytes, 45'568);
}

TEST_F(Launch, ClustersFollowTheKernelsDirectives) {
  ASSERT_SUCCEEDS(cuModuleLoadData(&module, R"(.version 8.0 .target sm_90 .address_size 64
    .entry fixed() .reqnctapercluster 2 { ret; }
    .entry open() .explicitcluster .maxclusterrank 2 { ret; })"));
  CUfunction kernel = nullptr;
  ASSERT_SUCCEEDS(cuModuleGetFunction(&kernel, module, "fixed"));
  EXPECT_EQ(cudaFuncSetAttribute(kernel, cudaFuncAttributeRequiredClusterWidth, 4),
            cudaErrorNotPermitted);

  ASSERT_SUCCEEDS(cuModuleGetFunction(&kernel, module, "open"));
  const auto launch_clusters = [&](unsigned blocks) {
    cudaLaunchAttribute size{.id = cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{4, 1, 0, nullptr, &size, blocks == 0 ? 0U : 1U};
    return cudaLaunchKernelExC(&config, kernel, nullptr);
  };
  ASSERT_SUCCEEDS(launch_clusters(2));
  EXPECT_EQ(launch_clusters(4), cudaErrorInvalidClusterSize);
  EXPECT_THAT(only_finding().message, HasSubstr("1 to 2 blocks"));
  EXPECT_EQ(launch_clusters(0), cudaErrorInvalidClusterSize);
  EXPECT_THAT(only_finding().message, HasSubstr("needs a cluster size"));
}

TEST_F(Launch, ATrapFailsLaterCallsUntilTheCaseEnds) {
  CUfunction fail = nullptr;
  ASSERT_SUCCEEDS(cuModuleGetFunction(&fail, module, "fail"));
  ASSERT_SUCCEEDS(cudaLaunchKernel(fail, 1, 1, nullptr, 0, nullptr));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchFailure);
  EXPECT_EQ(launch(1), cudaErrorLaunchFailure);
  EXPECT_EQ(only_finding().kind, Kind::Trap);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Launch, AKernelWithoutUsablePtxIsUnchecked) {
  ASSERT_SUCCEEDS(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.entry {"));
  ASSERT_SUCCEEDS(cuModuleGetFunction(&append, module, "append"));
  ASSERT_SUCCEEDS(launch(1));
  const shadow::CaseObservations seen = device.end_case();
  EXPECT_EQ(seen.launches, 0);
  ASSERT_EQ(seen.unchecked.size(), 1);
  EXPECT_EQ(seen.unchecked[0].what, "kernel append");
}

TEST_F(Launch, AModuleThatAGpuWouldRefuseDoesNotRun) {
  ASSERT_SUCCEEDS(cuModuleLoadData(&module, R"(.version 8.0 .target sm_90 .address_size 64
    .entry idle(.param .u64 value, .param .u32 digit) { ret; }
    .entry other() { wgmma.fence.sync.aligned; ret; })"));
  ASSERT_SUCCEEDS(cuModuleGetFunction(&append, module, "idle"));
  ASSERT_SUCCEEDS(launch(1));
  const shadow::CaseObservations seen = device.end_case();
  EXPECT_EQ(seen.launches, 0);
  EXPECT_THAT(seen.unchecked.at(0).reason, HasSubstr("sm_90 has no `wgmma.fence"));
  EXPECT_THAT(seen.unchecked.at(0).remedy, HasSubstr("build it for sm_90a"));
}

TEST_F(Launch, TheHeapIsAsLargeAsItsLimit) {
  ASSERT_SUCCEEDS(cuModuleLoadData(&module, R"(.version 8.0 .target sm_90 .address_size 64
    .extern .func (.param .b64 block) malloc(.param .b64 size);
    .extern .func free(.param .b64 block);
    .entry gets_9_mib(.param .u64 value, .param .u32 digit) {
      .reg .b64 %block, %address; .reg .b32 %got;
      call (%block), malloc, (0x900000); call free, (%block); set.ne.u32.u64 %got, %block, 0;
      ld.param.u64 %address, [value]; st.global.u32 [%address], %got; ret;
    })"));
  ASSERT_SUCCEEDS(cuModuleGetFunction(&append, module, "gets_9_mib"));
  ASSERT_SUCCEEDS(launch(0));
  EXPECT_EQ(result(), 0);
  ASSERT_SUCCEEDS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 10 << 20));
  ASSERT_SUCCEEDS(launch(0));
  EXPECT_NE(result(), 0);
}

TEST_F(Launch, StaleHandlesAreErrors) {
  cudaStream_t stream = nullptr;
  ASSERT_SUCCEEDS(cudaStreamCreate(&stream));
  ASSERT_SUCCEEDS(cudaStreamDestroy(stream));
  EXPECT_EQ(launch(1, stream), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(only_finding().kind, Kind::ApiError);
  ASSERT_SUCCEEDS(cuModuleUnload(module));
  EXPECT_EQ(launch(1), cudaErrorInvalidResourceHandle);
}

TEST_F(Launch, TheHarnessChoosesTheNumberOfSms) {
  cudaDeviceProp properties{};
  ASSERT_SUCCEEDS(cudaGetDeviceProperties(&properties, 0));
  EXPECT_EQ(properties.multiProcessorCount, 3);
  EXPECT_EQ(properties.major, 9);
  device.begin_case([] { return 1000; });
  ASSERT_SUCCEEDS(cudaGetDeviceProperties(&properties, 0));
  EXPECT_EQ(properties.multiProcessorCount, 132);
}

}  // namespace
}  // namespace tilefuzz::cpu::api
