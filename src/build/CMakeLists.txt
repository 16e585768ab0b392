tilefuzz_library(build
  SOURCES cache_entry.cpp compiler.cpp depfile.cpp digest.cpp installation.cpp process.cpp
          recipe.cpp toolkit.cpp
  LINKS tilefuzz::finding tilefuzz::xxhash Threads::Threads)
target_compile_definitions(tilefuzz_build PRIVATE
  TILEFUZZ_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}
  TILEFUZZ_BUILD_NVCC="${CUDAToolkit_BIN_DIR}/nvcc")
