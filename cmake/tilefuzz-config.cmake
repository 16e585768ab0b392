# What find_package(tilefuzz) reads. It gives tilefuzz_add_harness(), the program tilefuzz::tilefuzz,
# and tilefuzz::headers.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(tilefuzz_FOUND FALSE)
  set(tilefuzz_NOT_FOUND_MESSAGE "tilefuzz needs CMake 3.25 or later")
  return()
endif()

cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/tilefuzz-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/harness.cmake")
