// Finds the programs and libraries that a compile needs, without starting any of them.
#pragma once

#include <filesystem>

namespace tilefuzz::build {

// A CUDA toolkit of the major version that tilefuzz was built for. The stand-in runtime and the
// CUPTI subscriber fit no other.
struct Toolkit {
  std::filesystem::path root;
  std::filesystem::path nvcc;
  std::filesystem::path include_folder;
  std::filesystem::path library_folder;
};

// Each throws std::runtime_error that says what to install.
// Looks at $CUDACXX, nvcc on $PATH, $CUDA_HOME, the toolkit of tilefuzz's own build,
// /usr/local/cuda.
Toolkit find_toolkit();
std::filesystem::path find_clang();
// $NVCC_CCBIN, as for nvcc, or else g++. It also links.
std::filesystem::path find_host_compiler();

}  // namespace tilefuzz::build
