// CUTLASS's warp-specialized GEMMs for sm_90a: TMA, multicast, wgmma, and each tile scheduler.
#include <cutlass/cutlass.h>

#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <tilefuzz/tilefuzz.cuh>

#include "gemm_problem.cuh"

namespace tf = tilefuzz;

template <class MainloopSchedule, class EpilogueSchedule, class TileScheduler = void>
struct Schedules {
  using Mainloop = MainloopSchedule;
  using Epilogue = EpilogueSchedule;
  using Tiles = TileScheduler;
};

using Plain =
    Schedules<cutlass::gemm::KernelTmaWarpSpecialized, cutlass::epilogue::NoSmemWarpSpecialized>;
using Pingpong = Schedules<cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                           cutlass::epilogue::TmaWarpSpecialized>;
using Cooperative = Schedules<cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                              cutlass::epilogue::TmaWarpSpecializedCooperative>;
using StreamK =
    Schedules<Cooperative::Mainloop, Cooperative::Epilogue, cutlass::gemm::StreamKScheduler>;

// 128 bytes of K in each stage, and halves out.
template <class T, class LayoutA, class LayoutB, class LayoutD, class Schedule, int BM, int BN,
          int CM, int CN, int STAGES>
struct Sm90Gemm {
  static constexpr int kTileK = 128 / sizeof(T);
  using Tile = cute::Shape<cute::Int<BM>, cute::Int<BN>, cute::Int<kTileK>>;
  using Cluster = cute::Shape<cute::Int<CM>, cute::Int<CN>, cute::_1>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, half_t, LayoutD,
      kFullVector<half_t>, half_t, LayoutD, kFullVector<half_t>,
      typename Schedule::Epilogue>::CollectiveOp;
  using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, T, LayoutA, kFullVector<T>, T, LayoutB,
      kFullVector<T>, float, Tile, Cluster, cutlass::gemm::collective::StageCount<STAGES>,
      typename Schedule::Mainloop>::CollectiveOp;
  using Device = cutlass::gemm::device::GemmUniversalAdapter<cutlass::gemm::kernel::GemmUniversal<
      cute::Shape<int, int, int, int>, Mainloop, Epilogue, typename Schedule::Tiles>>;
};

// Few SMs make a persistent kernel wrap at small sizes.
template <class Schedule, class Arguments>
void draw_schedule(tf::Case& c, int cluster_size, Arguments& arguments) {
  using Order = decltype(arguments.scheduler.raster_order);
  arguments.hw_info.sm_count = cluster_size * c.size("clusters", 1, 6);
  arguments.scheduler.max_swizzle_size = c.choice("swizzle", {1, 2, 4});
  arguments.scheduler.raster_order = c.flag("along_n") ? Order::AlongN : Order::AlongM;
  if constexpr (std::is_same_v<Schedule, StreamK>) {
    using Mode = decltype(arguments.scheduler.decomposition_mode);
    arguments.scheduler.splits = c.size("splits", 1, 4);
    if (c.flag("force_stream_k")) arguments.scheduler.decomposition_mode = Mode::StreamK;
  }
}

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
  using Gemm = Sm90Gemm<T, LayoutA, LayoutB, LayoutD, Schedule, BM, BN, CM, CN, STAGES>;
  // Stream-K shares out a tile only if each block gets eight steps or more.
  constexpr int kSteps = std::is_same_v<Schedule, StreamK> ? 18 : STAGES + 2;
  const int batch = c.size("batch", 1, 2);
  const int m = draw_extent(c, "m", kFullVector<half_t>, BM, CM * BM + 16);
  const int n = draw_extent(c, "n", kFullVector<half_t>, BN, 2 * CN * BN + 16);
  const int k = draw_extent(c, "k", kFullVector<T>, Gemm::kTileK, kSteps * Gemm::kTileK);
  const GemmProblem<T, half_t, LayoutA, LayoutB, LayoutD> problem(c, batch, m, n, k, kFullVector<T>,
                                                                  kFullVector<half_t>);
  // CUTLASS 3 indexes B by (n, k).
  using LayoutOfTransposedB = typename cutlass::layout::LayoutTranspose<LayoutB>::type;
  typename Gemm::Device::Arguments arguments{
      cutlass::gemm::GemmUniversalMode::kGemm,
      {m, n, k, batch},
      {problem.a.data(), strides_of<LayoutA>(problem.a), problem.b.data(),
       strides_of<LayoutOfTransposedB>(problem.b)},
      {{problem.kAlpha, problem.beta},
       problem.c.data(),
       strides_of<LayoutD>(problem.c),
       problem.d.data(),
       strides_of<LayoutD>(problem.d)}};
  draw_schedule<Schedule>(c, CM * CN, arguments);
  run_gemm<typename Gemm::Device>(c, arguments);
  c.expect_close(problem.d, problem.expected());
}
