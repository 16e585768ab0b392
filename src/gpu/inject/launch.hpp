// A launch in one form, whichever call made it, and the limit that it broke.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "shadow/rules/launch_limits.hpp"

namespace tilefuzz::gpu {

struct Launch {
  CUfunction handle = nullptr;
  shadow::Extent grid{};
  shadow::Extent block{};
  unsigned dynamic_shared_bytes = 0;
  CUstream stream = nullptr;
  std::vector<CUlaunchAttribute> attributes;
  void** parameters = nullptr;
  void** extra = nullptr;
};

// Whether it may start before the kernel ahead of it has finished.
bool is_dependent(const Launch& launch);

// The limit that the launch broke, judged by the driver's attributes of `function`.
std::optional<shadow::BrokenLimit> broken_limit(const Launch& launch, CUfunction function);

// The bytes of each argument, or of all together if the launch has them packed.
std::vector<std::span<const std::byte>> arguments_of(const Launch& launch,
                                                     std::span<const std::size_t> sizes_bytes);

// The same launch, of another function.
CUresult launch_instead(Launch launch, CUfunction function);

}  // namespace tilefuzz::gpu
