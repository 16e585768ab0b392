#include "gpu/inject/launch.hpp"

#include <algorithm>

#include "gpu/inject/driver.hpp"

namespace tilefuzz::gpu {
namespace {

shadow::LaunchShape shape_of(const Launch& launch) {
  shadow::LaunchShape shape{.grid = launch.grid,
                            .block = launch.block,
                            .dynamic_shared_bytes = launch.dynamic_shared_bytes};
  for (const CUlaunchAttribute& attribute : launch.attributes) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      shape.cooperative = attribute.value.cooperative != 0;
    } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto& cluster = attribute.value.clusterDim;
      shape.cluster = {cluster.x, cluster.y, cluster.z};
    }
  }
  return shape;
}

shadow::LaunchLimits limits_of(CUfunction function, const Launch& launch) {
  const auto attribute = [function](CUfunction_attribute which) {
    int value = 0;
    driver().cuFuncGetAttribute(&value, which, function);
    return static_cast<std::uint32_t>(value);
  };
  const CUdevice device = current_device();
  shadow::LaunchLimits limits;
  limits.kernel_max_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limits.static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  limits.max_dynamic_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  limits.max_shared_bytes_opt_in =
      device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device);
  if (attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) != 0) {
    limits.max_cluster_blocks *= 2;
  }
  if (const std::uint32_t width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)) {
    limits.required_cluster = {width, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                               attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  }
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
  int blocks_per_sm = 0;
  if (driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
          &blocks_per_sm, function, threads, launch.dynamic_shared_bytes) == CUDA_SUCCESS) {
    limits.max_resident_blocks =
        blocks_per_sm * device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  }
  return limits;
}

}  // namespace

bool is_dependent(const Launch& launch) {
  return std::ranges::any_of(launch.attributes, [](const CUlaunchAttribute& attribute) {
    return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
           attribute.value.programmaticStreamSerializationAllowed != 0;
  });
}

std::optional<shadow::BrokenLimit> broken_limit(const Launch& launch, CUfunction function) {
  return shadow::broken_launch_limit(shape_of(launch), limits_of(function, launch));
}

std::vector<std::span<const std::byte>> arguments_of(const Launch& launch,
                                                     std::span<const std::size_t> sizes_bytes) {
  std::vector<std::span<const std::byte>> arguments;
  if (launch.parameters == nullptr) {
    const void* packed = nullptr;
    const std::size_t* size_bytes = nullptr;
    for (void** item = launch.extra; item != nullptr && *item != CU_LAUNCH_PARAM_END; item += 2) {
      if (*item == CU_LAUNCH_PARAM_BUFFER_POINTER) packed = item[1];
      if (*item == CU_LAUNCH_PARAM_BUFFER_SIZE) size_bytes = static_cast<std::size_t*>(item[1]);
    }
    if (packed != nullptr && size_bytes != nullptr) {
      arguments.emplace_back(static_cast<const std::byte*>(packed), *size_bytes);
    }
    return arguments;
  }
  for (std::size_t i = 0; i < sizes_bytes.size(); ++i) {
    const auto* argument = static_cast<const std::byte*>(launch.parameters[i]);
    if (argument != nullptr) arguments.emplace_back(argument, sizes_bytes[i]);
  }
  return arguments;
}

CUresult launch_instead(Launch launch, CUfunction function) {
  const CUlaunchConfig config{.gridDimX = launch.grid[0],
                              .gridDimY = launch.grid[1],
                              .gridDimZ = launch.grid[2],
                              .blockDimX = launch.block[0],
                              .blockDimY = launch.block[1],
                              .blockDimZ = launch.block[2],
                              .sharedMemBytes = launch.dynamic_shared_bytes,
                              .hStream = launch.stream,
                              .attrs = launch.attributes.data(),
                              .numAttrs = static_cast<unsigned>(launch.attributes.size())};
  return driver().cuLaunchKernelEx(&config, function, launch.parameters, launch.extra);
}

}  // namespace tilefuzz::gpu
