// CuTe tiled copies: predicated vectors into a swizzled tile, and single elements out of it.
#include <cute/tensor.hpp>
#include <tilefuzz/tilefuzz.cuh>

#include "operands.cuh"

namespace tf = tilefuzz;
using cute::Int;

constexpr int kThreads = 64;

template <class T, int BM, int BN, int BYTES, bool ASYNC>
struct Copies {
  static constexpr int kVector = BYTES / sizeof(T);
  static constexpr int kAcross = BN / kVector;
  using Tile = cute::Shape<Int<BM>, Int<BN>>;
  // The swizzle keeps 16-byte chunks whole.
  using SharedLayout =
      decltype(cute::composition(cute::Swizzle<2, cute::log_2(unsigned{kFullVector<T>}), 3>{},
                                 cute::make_layout(Tile{}, cute::LayoutRight{})));
  using Word = cute::uint_byte_t<BYTES>;
  using Instruction = std::conditional_t<ASYNC, cute::SM80_CP_ASYNC_CACHEALWAYS_ZFILL<Word>,
                                         cute::UniversalCopy<Word>>;
  using Load = decltype(cute::make_tiled_copy(
      cute::Copy_Atom<Instruction, T>{},
      cute::make_layout(cute::Shape<Int<kThreads / kAcross>, Int<kAcross>>{}, cute::LayoutRight{}),
      cute::Layout<cute::Shape<cute::_1, Int<kVector>>>{}));
  using Store = decltype(cute::make_tiled_copy(cute::Copy_Atom<cute::UniversalCopy<T>, T>{},
                                               cute::Layout<cute::Shape<cute::_8, cute::_8>>{}));
};

// Copies this thread's vectors of a tile, as far as their coordinates lie within `extent`.
template <class TiledCopy, class Coordinates, class Extent, class From, class To>
__device__ void copy_inside(const Coordinates& coordinates, Extent extent, From from, To to) {
  const auto slice = TiledCopy{}.get_slice(threadIdx.x);
  const auto inside = cute::lazy::transform(slice.partition_S(coordinates),
                                            [=](auto at) { return cute::elem_less(at, extent); });
  cute::copy_if(TiledCopy{}, inside, slice.partition_S(from), slice.partition_D(to));
}

template <class Plan, class From, class To>
__global__ void copy_tiles(From from, To to) {
  using T = typename To::value_type;
  __shared__ __align__(16) T memory[cute::cosize_v<typename Plan::SharedLayout>];
  const auto tile = cute::make_tensor(cute::make_smem_ptr(memory), typename Plan::SharedLayout{});
  const auto tile_of = [](auto tensor) {
    return cute::local_tile(tensor, typename Plan::Tile{},
                            cute::make_coord(blockIdx.x, blockIdx.y));
  };
  const auto coordinates = tile_of(cute::make_identity_tensor(from.shape()));
  copy_inside<typename Plan::Load>(coordinates, from.shape(), tile_of(from), tile);
  cute::cp_async_wait<0>();
  __syncthreads();
  copy_inside<typename Plan::Store>(coordinates, from.shape(), tile, tile_of(to));
}

// The threads of a load must fit within the tile.
TILEFUZZ_TARGET(cute_copy, TILEFUZZ_TYPES(T, uint8_t, half_t, float),
                TILEFUZZ_TYPES(LayoutTo, RowMajor, ColumnMajor), TILEFUZZ_VALUES(BM, 16, 32),
                TILEFUZZ_VALUES(BN, 32, 64), TILEFUZZ_VALUES(BYTES, 4, 8, 16),
                TILEFUZZ_VALUES(ASYNC, 0, 1),
                TILEFUZZ_WHERE(kThreads* BYTES <= BM * BN * sizeof(T)),
                TILEFUZZ_NEEDS_ARCH("sm_80"))(tf::Case& c) {
  using Plan = Copies<T, BM, BN, BYTES, ASYNC>;
  const int rows = c.size("rows", 1, 2 * BM + 1, tf::tile(BM));
  const int cols =
      c.size("cols", Plan::kVector, 3 * BN, tf::multiple_of(Plan::kVector), tf::tile(BN));
  auto from = c.input<T>("from", {1, rows, cols}, tf::pitched(Plan::kVector), tf::align(BYTES));
  auto to =
      c.output<T>("to", stored_shape<LayoutTo>(1, rows, cols), tf::pitched(), tf::align(sizeof(T)));

  const dim3 grid(cute::ceil_div(rows, BM), cute::ceil_div(cols, BN));
  copy_tiles<Plan><<<grid, kThreads>>>(tensor_of<RowMajor>(from)(cute::_, cute::_, 0),
                                       tensor_of<LayoutTo>(to)(cute::_, cute::_, 0));
  tf::Tensor<T> expected(to.shape());
  for (int i = 0; i < rows * cols; ++i) {
    element<LayoutTo>(expected, 0, i / cols, i % cols) = from.host()[i];
  }
  c.expect_equal(to, expected);
}
