// A harness of 32 points. Each case leaves the file that $SIGN_OF_CASE names.
#include <cstdio>
#include <cstdlib>
#include <tilefuzz/tilefuzz.cuh>

#include "cold_kernel.cuh"

TILEFUZZ_TARGET(cold, TILEFUZZ_TYPES(T, float, double), TILEFUZZ_VALUES(TILE, 4, 8, 16, 32),
                TILEFUZZ_VALUES(PAD, 0, 1, 2, 4))(tilefuzz::Case& c) {
  const int rows = c.size("rows", 1, 100);
  const int columns = c.size("columns", 1, 100);
  auto from = c.input<T>("from", {rows, columns});
  auto to = c.output<T>("to", {columns, rows});
  transpose<T, TILE, PAD>(from.data(), to.data(), rows, columns);
  if (const char* sign = std::getenv("SIGN_OF_CASE")) std::fclose(std::fopen(sign, "w"));
}
