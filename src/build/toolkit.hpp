// Finds the programs and libraries that a compile needs, without starting any of them.
#pragma once

#include <filesystem>

namespace tilefuzz::build {

// A toolkit of CUDA 12 or 13. The stand-in runtime fits no other.
struct Toolkit {
  std::filesystem::path root;
  std::filesystem::path nvcc;
  std::filesystem::path include_folder;
  std::filesystem::path library_folder;
  int major_version = 0;
};

// Each throws std::runtime_error that says what to install.
// That of $CUDACXX. Or else the first of CUDA 13, and failing that of 12, among nvcc on $PATH,
// $CUDA_HOME, the toolkit of tilefuzz's own build, and /usr/local/cuda.
Toolkit find_toolkit();
std::filesystem::path find_clang();
// $NVCC_CCBIN, as for nvcc, or else g++. It also links.
std::filesystem::path find_host_compiler();

// The folder of the CUDA toolkit's shared libraries: the runtime and CUPTI.
std::filesystem::path cuda_library_folder();

}  // namespace tilefuzz::build
