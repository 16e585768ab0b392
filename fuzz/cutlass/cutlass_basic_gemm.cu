// CUTLASS's device::Gemm for sm_80, whose can_implement accepts problems that leave their buffers.
#include <cutlass/gemm/device/gemm.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/reference.cuh"
#include "gemm_problem.cuh"

namespace tf = tilefuzz;
using cutlass::gemm::GemmShape;

constexpr int kTile = 64;
constexpr int kTileK = 32;
constexpr int kVector = kFullVector<half_t>;

using Gemm = cutlass::gemm::device::Gemm<
    half_t, RowMajor, half_t, ColumnMajor, float, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<kTile, kTile, kTileK>, GemmShape<kTile / 2, kTile / 2, kTileK>,
    GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<float, kFullVector<float>, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, /*Stages=*/3, kVector, kVector,
    /*SplitKSerial=*/true>;
using Problem = GemmProblem<half_t, float, RowMajor, ColumnMajor, RowMajor>;

Gemm::Arguments arguments_of(const Problem& problem, int slices) {
  return {{problem.m, problem.n, problem.k},
          {problem.a.data(), problem.a.stride(1)},
          {problem.b.data(), problem.b.stride(1)},
          {problem.c.data(), problem.c.stride(1)},
          {problem.d.data(), problem.d.stride(1)},
          {Problem::kAlpha, problem.beta},
          slices};
}

TILEFUZZ_TARGET(cutlass_basic_gemm, TILEFUZZ_NEEDS_ARCH("sm_80"),
                TILEFUZZ_EXPECT("out-of-bounds", "global"))(tf::Case& c) {
  const int slices = c.size("slices", 1, 4);
  const int m = draw_extent(c, "m", kVector, kTile, 2 * kTile);
  const int n = draw_extent(c, "n", kVector, kTile, 2 * kTile);
  const int k = draw_extent(c, "k", kVector, kTileK, 6 * kTileK);
  // Past one tile, the same oversight gives a misaligned read, and a target expects one kind.
  c.assume(k % kVector == 0 || k < kTileK, "a ragged k is shorter than a tile");
  const Problem problem(c, 1, m, n, k, kVector, kFullVector<float>);
  run_gemm<Gemm>(c, arguments_of(problem, slices));
  c.expect_close(problem.d, problem.expected(), tf::atol(kSumTolerance));
}
