tilefuzz_library(build
  SOURCES
    cache_entry.cpp cache_folder.cpp compiler.cpp depfile.cpp diagnostics.cpp digest.cpp harness_modules.cpp
    installation.cpp keeper.cpp launch.cpp link_inputs.cpp process.cpp recipe.cpp task_pool.cpp toolkit.cpp
    variant.cpp
  LINKS tilefuzz::search tilefuzz::xxhash Threads::Threads)
target_compile_definitions(tilefuzz_build PRIVATE
  TILEFUZZ_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}
  TILEFUZZ_BUILD_NVCC="${CUDAToolkit_BIN_DIR}/nvcc")
