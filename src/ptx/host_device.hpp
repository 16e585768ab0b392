// Marks a rule that is written once and compiled both for the host and into the GPU's guards.
// Headers that use it stay within C++17 and call nothing from the standard library.
#pragma once

#ifdef __CUDACC__
#define TILEFUZZ_HOST_DEVICE __host__ __device__
#else
#define TILEFUZZ_HOST_DEVICE
#endif
