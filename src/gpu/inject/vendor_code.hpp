// Tells the kernels that PyTorch and NVIDIA's libraries ship from those that a user can rebuild.
#pragma once

#include <span>
#include <string>

namespace tilefuzz::gpu {

// `binaries` are the paths of the frames of a launch, from the innermost outwards.
bool is_launch_of_vendor(std::span<const std::string> binaries);

// The same for the CUDA call that this thread is in.
bool is_in_launch_of_vendor();

}  // namespace tilefuzz::gpu
