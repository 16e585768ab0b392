// Runs each test as one harness case, with two small kernels loaded.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "shadow/device.hpp"

extern "C" tilefuzz::shadow::Device* tilefuzz_open_device();

#define ASSERT_SUCCEEDS(call) ASSERT_EQ(static_cast<int>(call), 0)

namespace tilefuzz::cpu::api {

// append(value, digit) sets *value to *value * 10 + digit, so the result shows the order of
// launches.
constexpr const char* kKernels = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .global .u32 seven = 7;
.visible .entry append(.param .u64 value, .param .u32 digit) .maxntid 128 {
  .reg .b64 %address;
  .reg .b32 %old, %digit;
  ld.param.u64 %address, [value];
  ld.param.u32 %digit, [digit];
  ld.global.u32 %old, [%address];
  mad.lo.u32 %old, %old, 10, %digit;
  st.global.u32 [%address], %old;
  ret;
}
.visible .entry fail() { trap; }
)";

struct StandIn : testing::Test {
  void SetUp() override {
    device.begin_case([] { return 3; });
    ASSERT_SUCCEEDS(cuModuleLoadData(&module, kKernels));
    ASSERT_SUCCEEDS(cuModuleGetFunction(&append, module, "append"));
    ASSERT_SUCCEEDS(cudaMallocManaged(reinterpret_cast<void**>(&value), sizeof(int)));
    *value = 0;
  }

  void TearDown() override {
    const shadow::CaseObservations unexpected = device.end_case();
    for (const Finding& finding : unexpected.findings) ADD_FAILURE() << finding.message;
    for (const Unchecked& item : unexpected.unchecked) ADD_FAILURE() << item.reason;
    cudaDeviceReset();
  }

  cudaError_t launch(int digit, cudaStream_t stream = nullptr, dim3 block = 1, size_t shared = 0) {
    void* arguments[] = {&value, &digit};
    return cudaLaunchKernel(append, 1, block, arguments, shared, stream);
  }

  int result() const {
    cudaDeviceSynchronize();
    return *value;
  }

  static int on_device(const int* place) {
    int copy = 0;
    EXPECT_EQ(cudaMemcpy(&copy, place, sizeof copy, cudaMemcpyDeviceToHost), cudaSuccess);
    return copy;
  }

  Finding only_finding() {
    const std::vector<Finding> findings = device.end_case().findings;
    EXPECT_EQ(findings.size(), 1);
    return findings.empty() ? Finding{} : findings.front();
  }

  shadow::Device& device = *tilefuzz_open_device();
  CUmodule module = nullptr;
  CUfunction append = nullptr;
  int* value = nullptr;
};

}  // namespace tilefuzz::cpu::api
