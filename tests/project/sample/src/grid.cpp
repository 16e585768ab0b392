#include <cstdio>

#include "fill.hpp"

int blocks_for(int count) {
  // Code that names a variable of libc links into a module only if it is position-independent.
  if (count < 0) std::fputs("the count is negative\n", stderr);
  return (count + SAMPLE_BLOCK - 1) / SAMPLE_BLOCK;
}
