// CUTLASS's multistage GemmUniversal for sm_80: batched, or with K split among blocks that take
// turns.
#include <cutlass/gemm/device/gemm_universal.h>

#include <tilefuzz/tilefuzz.cuh>

#include "../common/reference.cuh"
#include "gemm_problem.cuh"

namespace tf = tilefuzz;
using cutlass::gemm::GemmShape;

// Four warps, and 64 bytes of K in each stage.
template <class T, class LayoutA, class LayoutB, class LayoutD, int BM, int BN, int STAGES, int VEC>
using Sm80Gemm = cutlass::gemm::device::GemmUniversal<
    T, LayoutA, T, LayoutB, float, LayoutD, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<BM, BN, 64 / sizeof(T)>,
    GemmShape<BM / 2, BN / 2, 64 / sizeof(T)>, GemmShape<16, 8, 32 / sizeof(T)>,
    cutlass::epilogue::thread::LinearCombination<float, kFullVector<float>, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<2>, STAGES, VEC, VEC>;

TILEFUZZ_TARGET(cutlass_sm80_gemm, TILEFUZZ_TYPES(T, half_t, bfloat16_t, tfloat32_t),
                TILEFUZZ_TYPES(LayoutA, RowMajor, ColumnMajor),
                TILEFUZZ_TYPES(LayoutB, ColumnMajor, RowMajor),
                TILEFUZZ_TYPES(LayoutD, RowMajor, ColumnMajor), TILEFUZZ_VALUES(BM, 64, 128),
                TILEFUZZ_VALUES(BN, 64, 128), TILEFUZZ_VALUES(STAGES, 3, 4, 5),
                TILEFUZZ_VALUES(BYTES, 4, 16), TILEFUZZ_NEEDS_ARCH("sm_80"))(tf::Case& c) {
  using Mode = cutlass::gemm::GemmUniversalMode;
  constexpr int kVector = BYTES / sizeof(T);
  using Gemm = Sm80Gemm<T, LayoutA, LayoutB, LayoutD, BM, BN, STAGES, kVector>;
  constexpr int kTileK = Gemm::ThreadblockShape::kK;
  const int batch = c.size("batch", 1, 2);
  const int slices = batch == 1 ? c.size("slices", 1, 4) : 1;
  const int m = draw_extent(c, "m", kFullVector<T>, BM, 2 * BM + 16);
  const int n = draw_extent(c, "n", kFullVector<T>, BN, 2 * BN + 16);
  const int k = draw_extent(c, "k", kVector, kTileK, (STAGES + 2) * kTileK);
  const GemmProblem<T, float, LayoutA, LayoutB, LayoutD> problem(c, batch, m, n, k, kVector,
                                                                 kFullVector<float>);
  run_gemm<Gemm>(c, {batch == 1 ? Mode::kGemm : Mode::kBatched,
                     {m, n, k},
                     batch * slices,
                     {problem.kAlpha, problem.beta},
                     problem.a.data(),
                     problem.b.data(),
                     problem.c.data(),
                     problem.d.data(),
                     problem.a.stride(0),
                     problem.b.stride(0),
                     problem.c.stride(0),
                     problem.d.stride(0),
                     problem.a.stride(1),
                     problem.b.stride(1),
                     problem.c.stride(1),
                     problem.d.stride(1)});
  c.expect_close(problem.d, problem.expected(), tf::atol(kSumTolerance));
}
