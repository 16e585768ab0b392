// CuTe TMA copies: a cluster loads tiles by multicast, and each of its blocks stores them all.
#include <cutlass/arch/barrier.h>

#include <cute/arch/cluster_sm90.hpp>
#include <cute/tensor.hpp>
#include <tilefuzz/tilefuzz.cuh>

#include "operands.cuh"

namespace tf = tilefuzz;
using Barrier = cutlass::arch::ClusterTransactionBarrier;
using cute::_;

template <class T, class Layout, int BM, int BN, int CLUSTER, int STAGES>
struct Staging {
  static constexpr int kCluster = CLUSTER;
  static constexpr int kStages = STAGES;
  static constexpr int kTileBytes = BM * BN * sizeof(T);
  using Tile = cute::Shape<cute::Int<BM>, cute::Int<BN>>;
  using Load = std::conditional_t<CLUSTER == 1, cute::SM90_TMA_LOAD, cute::SM90_TMA_LOAD_MULTICAST>;

  // The widest swizzle that the contiguous side of the tile allows.
  static constexpr int kLineBytes = (kIsRowMajor<Layout> ? BN : BM) * sizeof(T);
  static constexpr int kSwizzleBits = cute::log_2(unsigned{cute::min(kLineBytes, 128) / 16});
  using Line = cute::Int<(kFullVector<T> << kSwizzleBits)>;
  using Lines =
      std::conditional_t<kIsRowMajor<Layout>,
                         cute::Layout<cute::Shape<cute::_8, Line>, cute::Stride<Line, cute::_1>>,
                         cute::Layout<cute::Shape<Line, cute::_8>, cute::Stride<cute::_1, Line>>>;
  using Atom = cute::ComposedLayout<cute::Swizzle<kSwizzleBits, 4, 3>,
                                    cute::smem_ptr_flag_bits<8 * sizeof(T)>, Lines>;
  using SharedLayout = decltype(cute::tile_to_shape(Atom{}, Tile{}));

  __device__ static auto stage(std::uint8_t* memory, int index) {
    return cute::make_tensor(cute::make_smem_ptr<T>(memory + index * kTileBytes), SharedLayout{});
  }
};

// A block has one thread. Its cluster walks along a band of rows, a set of stages at a time.
template <class Plan, class Load, class Store>
__global__ void __cluster_dims__(Plan::kCluster, 1, 1)
    broadcast(const __grid_constant__ Load load, const __grid_constant__ Store store, int rows,
              int cols) {
  extern __shared__ __align__(1024) std::uint8_t memory[];
  __shared__ std::uint64_t full[Plan::kStages];
  const int rank = cute::block_rank_in_cluster();
  const auto band_of = [&](const auto& copy, int item) {
    const auto matrix = copy.get_tma_tensor(cute::make_shape(rows, cols, int{Plan::kCluster}));
    return cute::local_tile(matrix(_, _, item), typename Plan::Tile{},
                            cute::make_coord(blockIdx.y, _));
  };
  const auto from = band_of(load, 0);
  const auto to = band_of(store, rank);
  for (std::uint64_t& barrier : full) Barrier::init(&barrier, 1);
  cutlass::arch::fence_barrier_init();
  cute::cluster_sync();

  const int tiles = cute::size<2>(from);
  for (int first = 0; first < tiles; first += Plan::kStages) {
    const int count = min(Plan::kStages, tiles - first);
    for (int i = 0; i < count; ++i) {
      const auto slice = load.get_slice(rank);
      Barrier::arrive_and_expect_tx(&full[i], Plan::kTileBytes);
      cute::copy(load.with(full[i], (1 << Plan::kCluster) - 1),
                 slice.partition_S(from(_, _, first + i)),
                 slice.partition_D(Plan::stage(memory, i)));
    }
    for (int i = 0; i < count; ++i) {
      const auto slice = store.get_slice(0);
      Barrier::wait(&full[i], first / Plan::kStages % 2);
      cute::copy(store, slice.partition_S(Plan::stage(memory, i)),
                 slice.partition_D(to(_, _, first + i)));
    }
    cute::tma_store_arrive();
    cute::tma_store_wait<0>();
    cute::cluster_sync();  // No block refills a stage that another still stores.
  }
}

// Each block's share of a tile must be whole periods of the swizzle.
TILEFUZZ_TARGET(cute_tma, TILEFUZZ_TYPES(T, uint8_t, half_t, float),
                TILEFUZZ_TYPES(Layout, RowMajor, ColumnMajor), TILEFUZZ_VALUES(BM, 16, 64),
                TILEFUZZ_VALUES(BN, 32, 64), TILEFUZZ_VALUES(CLUSTER, 1, 2, 4),
                TILEFUZZ_VALUES(STAGES, 1, 2), TILEFUZZ_WHERE(BM >= 8 * CLUSTER),
                TILEFUZZ_NEEDS_ARCH("sm_90a"))(tf::Case& c) {
  using Plan = Staging<T, Layout, BM, BN, CLUSTER, STAGES>;
  // A store clips lines in whole 16-byte chunks, so CUTLASS asks for lines of whole chunks too.
  const int row_step = kIsRowMajor<Layout> ? 1 : kFullVector<T>;
  const int col_step = kIsRowMajor<Layout> ? kFullVector<T> : 1;
  const int rows = c.size("rows", row_step, 2 * BM, tf::multiple_of(row_step), tf::tile(BM));
  const int cols =
      c.size("cols", col_step, (2 * STAGES + 1) * BN, tf::multiple_of(col_step), tf::tile(BN));
  auto from = c.input<T>("from", stored_shape<Layout>(1, rows, cols), tf::pitched(kFullVector<T>),
                         tf::align(16));
  auto to = c.output<T>("to", stored_shape<Layout>(CLUSTER, rows, cols),
                        tf::pitched(kFullVector<T>), tf::align(16));

  const typename Plan::SharedLayout layout;
  const typename Plan::Tile tile;
  const auto load = cute::make_tma_copy(typename Plan::Load{}, tensor_of<Layout>(from), layout,
                                        tile, cute::Int<CLUSTER>{});
  const auto store =
      cute::make_tma_copy(cute::SM90_TMA_STORE{}, tensor_of<Layout>(to), layout, tile, cute::_1{});
  broadcast<Plan><<<dim3(CLUSTER, cute::ceil_div(rows, BM)), 1, STAGES * Plan::kTileBytes>>>(
      load, store, rows, cols);

  tf::Tensor<T> expected(to.shape());
  for (int i = 0; i < to.size(); ++i) expected[i] = from.host()[i % from.size()];
  c.expect_equal(to, expected);
}
