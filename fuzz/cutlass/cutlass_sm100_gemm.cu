// CUTLASS's GEMMs for sm_100a: tcgen05 in one block and in a pair, TMA, and launch control.
#include <cutlass/cutlass.h>
#include <tilefuzz/tilefuzz.cuh>

#include "collective_gemm.cuh"

namespace tf = tilefuzz;

template <int BLOCKS>
using SchedulesOf = std::conditional_t<BLOCKS == 1,
                                       Schedules<cutlass::gemm::KernelTmaWarpSpecialized1SmSm100,
                                                 cutlass::epilogue::TmaWarpSpecialized1Sm>,
                                       Schedules<cutlass::gemm::KernelTmaWarpSpecialized2SmSm100,
                                                 cutlass::epilogue::TmaWarpSpecialized2Sm>>;

// BLOCKS share a product, and each has BM of its rows.
TILEFUZZ_TARGET(cutlass_sm100_gemm, TILEFUZZ_TYPES(T, half_t, float_e4m3_t, tfloat32_t),
                TILEFUZZ_TYPES(LayoutA, RowMajor, ColumnMajor),
                TILEFUZZ_TYPES(LayoutB, ColumnMajor, RowMajor),
                TILEFUZZ_TYPES(LayoutD, RowMajor, ColumnMajor), TILEFUZZ_VALUES(BLOCKS, 1, 2),
                TILEFUZZ_VALUES(BM, 64, 128), TILEFUZZ_VALUES(BN, 64, 128),
                TILEFUZZ_VALUES(CM, 1, 2), TILEFUZZ_VALUES(CN, 1, 2), TILEFUZZ_VALUES(STAGES, 2, 4),
                TILEFUZZ_WHERE(CM % BLOCKS == 0), TILEFUZZ_NEEDS_ARCH("sm_100a"))(tf::Case& c) {
  CollectiveGemm<cutlass::arch::Sm100, T, LayoutA, LayoutB, LayoutD, SchedulesOf<BLOCKS>,
                 BLOCKS * BM, BN, CM, CN, STAGES>::run_case(c, CM * BM + 16);
}
