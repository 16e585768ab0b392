// cudaDeviceProp as CUDA 12 lays it out. Members that are zero here have no names of their own.
#pragma once

#include <cstddef>

namespace tilefuzz::cpu::api {

// NOLINTBEGIN(readability-identifier-naming): one function fills this struct and CUDA 13's
struct Cuda12Properties {
  char name[256];
  int identity[7];
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], clockRate;
  size_t totalConstMem;
  int major, minor;
  size_t textureAlignment, texturePitchAlignment;
  int deviceOverlap, multiProcessorCount, timeout_and_integration[2], canMapHostMemory;
  int mode_textures_and_surfaces[41];
  size_t surfaceAlignment;
  int concurrentKernels, board[5], asyncEngineCount, unifiedAddressing;
  int memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize;
  int maxThreadsPerMultiProcessor, streamPrioritiesSupported;
  int globalL1CacheSupported, localL1CacheSupported;
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, other_processors[3], singleToDoublePrecisionPerfRatio;
  int pageable_access, concurrentManagedAccess, computePreemptionSupported;
  int canUseHostPointerForRegisteredMem, cooperativeLaunch, launch_on_several_devices;
  size_t sharedMemPerBlockOptin;
  int host_access[2], maxBlocksPerMultiProcessor, accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  // The struct of CUDA 11 ended here.
  int hostRegisterSupported, arrays_and_semaphores[3], memoryPoolsSupported, sharing[6];
  int clusterLaunch, reserved[64];
};
// NOLINTEND(readability-identifier-naming)

static_assert(sizeof(Cuda12Properties) == 1032);

}  // namespace tilefuzz::cpu::api
