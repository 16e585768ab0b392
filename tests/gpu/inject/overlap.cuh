// Kernels that tell whether they ran at the same time. Every wait gives up.
#pragma once

#include <cstdint>

constexpr std::uint64_t kPatienceNanoseconds = 500'000'000;

struct Meeting {
  int arrived;
  int missed;
};

__device__ inline std::uint64_t now() {
  std::uint64_t nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void meet(Meeting* meeting, int count) {
  cudaTriggerProgrammaticLaunchCompletion();
  atomicAdd(&meeting->arrived, 1);
  const volatile int& arrived = meeting->arrived;
  const std::uint64_t start = now();
  while (arrived < count && now() - start < kPatienceNanoseconds) __nanosleep(1000);
  if (arrived < count) meeting->missed = 1;
}

inline cudaError_t launch_meet(Meeting* meeting, int count, cudaStream_t stream,
                               cudaLaunchAttribute attribute = {}) {
  const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
  return cudaLaunchKernelEx(&config, meet, meeting, count);
}

inline cudaLaunchAttribute dependent() {
  cudaLaunchAttribute attribute{cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  return attribute;
}
