// All that libcudart.so.12 holds itself. dlsym asks for no version, so a program that opens that
// library would otherwise get these functions as CUDA 13 has them.
#include "cpu/api/jumps.hpp"

#define TILEFUZZ_CUDA12_NAME(name) \
  asm(TILEFUZZ_VERSIONED_JUMP(#name, "@@libcudart.so.12", #name "_in_cuda12"));
#include "cuda12_names.def"
