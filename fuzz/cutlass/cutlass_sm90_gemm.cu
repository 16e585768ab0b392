// CUTLASS's warp-specialized GEMMs for sm_90a: TMA, multicast, wgmma, and each tile scheduler.
#include <cutlass/cutlass.h>
#include <tilefuzz/tilefuzz.cuh>

#include "collective_gemm.cuh"

namespace tf = tilefuzz;

using Plain =
    Schedules<cutlass::gemm::KernelTmaWarpSpecialized, cutlass::epilogue::NoSmemWarpSpecialized>;
using Pingpong = Schedules<cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                           cutlass::epilogue::TmaWarpSpecialized>;
using Cooperative = Schedules<cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                              cutlass::epilogue::TmaWarpSpecializedCooperative>;
using StreamK =
    Schedules<Cooperative::Mainloop, Cooperative::Epilogue, cutlass::gemm::StreamKScheduler>;

// wgmma transposes only 16-bit operands, and a cooperative kernel has two warpgroups of 64 rows.
TILEFUZZ_TARGET(cutlass_sm90_gemm, TILEFUZZ_TYPES(T, half_t, float_e4m3_t, tfloat32_t),
                TILEFUZZ_TYPES(LayoutA, RowMajor, ColumnMajor),
                TILEFUZZ_TYPES(LayoutB, ColumnMajor, RowMajor),
                TILEFUZZ_TYPES(LayoutD, RowMajor, ColumnMajor),
                TILEFUZZ_TYPES(Schedule, Plain, Pingpong, Cooperative, StreamK),
                TILEFUZZ_VALUES(BM, 64, 128), TILEFUZZ_VALUES(BN, 32, 64),
                TILEFUZZ_VALUES(CM, 1, 2), TILEFUZZ_VALUES(CN, 1, 2), TILEFUZZ_VALUES(STAGES, 2, 4),
                TILEFUZZ_WHERE(sizeof(T) == 2 || (kIsRowMajor<LayoutA> && !kIsRowMajor<LayoutB>)),
                TILEFUZZ_WHERE(BM == 128 ||
                               !std::is_same_v<typename Schedule::Mainloop, Cooperative::Mainloop>),
                TILEFUZZ_NEEDS_ARCH("sm_90a"))(tf::Case& c) {
  CollectiveGemm<cutlass::arch::Sm90, T, LayoutA, LayoutB, LayoutD, Schedule, BM, BN, CM, CN,
                 STAGES>::run_case(c, CM * BM + 16);
}
