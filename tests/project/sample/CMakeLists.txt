# A user's project. Its libraries know nothing of tilefuzz, and are built with CMake's defaults.
cmake_minimum_required(VERSION 3.25)
project(sample LANGUAGES CXX CUDA)

if(DEFINED TILEFUZZ_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tilefuzz GIT_REPOSITORY "${TILEFUZZ_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(tilefuzz)
else()
  find_package(tilefuzz 0.1 REQUIRED)
endif()

enable_testing()
add_subdirectory(fuzz)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE "SAMPLE_BLOCK=(2 * 16)")

add_library(grid STATIC src/grid.cpp)
target_link_libraries(grid PUBLIC settings)

add_library(fill STATIC src/fill.cu)
target_link_libraries(fill PUBLIC settings PRIVATE grid)
add_library(sample::fill ALIAS fill)

add_library(fill_shared SHARED src/fill.cu src/grid.cpp)
target_link_libraries(fill_shared PUBLIC settings)

add_library(fill_relocatable STATIC src/fill.cu)
target_link_libraries(fill_relocatable PUBLIC settings PRIVATE grid)
set_target_properties(fill_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

add_custom_target(product)  # a name that tilefuzz uses in its own build
install(TARGETS fill_shared)
