// TILEFUZZ_DETAIL_EACH(PART, tuples...) expands TILEFUZZ_DETAIL_<PART> for each of 1 to 20 tuples.
#pragma once

// clang-format off
#define TILEFUZZ_DETAIL_UNPACK(...) __VA_ARGS__

#define TILEFUZZ_DETAIL_EACH_1(part, clause) part clause
#define TILEFUZZ_DETAIL_EACH_2(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_1(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_3(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_2(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_4(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_3(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_5(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_4(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_6(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_5(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_7(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_6(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_8(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_7(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_9(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_8(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_10(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_9(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_11(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_10(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_12(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_11(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_13(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_12(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_14(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_13(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_15(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_14(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_16(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_15(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_17(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_16(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_18(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_17(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_19(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_18(part, __VA_ARGS__)
#define TILEFUZZ_DETAIL_EACH_20(part, clause, ...) part clause TILEFUZZ_DETAIL_EACH_19(part, __VA_ARGS__)

#define TILEFUZZ_DETAIL_NTH(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, n, ...) TILEFUZZ_DETAIL_EACH_##n
#define TILEFUZZ_DETAIL_EACH(part, ...) \
  TILEFUZZ_DETAIL_NTH(__VA_ARGS__, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(TILEFUZZ_DETAIL_##part, __VA_ARGS__)
// clang-format on
