// D = A * transposed B by pairs of blocks: warp-specialized, and persistent through launch control.
#include <cuda_fp16.h>

#include <tilefuzz/tilefuzz.cuh>

#include "common/cluster.cuh"
#include "common/reference.cuh"
#include "common/tcgen05.cuh"
#include "common/tensor_map.cuh"

namespace tf = tilefuzz;

constexpr int kPair = 2;
constexpr int kTileRows = kPair * kTensorLanes;
constexpr int kMostStages = 3;
constexpr int kAccumulators = 2;
constexpr int kReplies = 2;

// The first four warps store the sums. Each of these threads has a warp of its own, and the last
// two work only in block 0.
constexpr int kLoader = kTensorLanes;
constexpr int kMultiplier = kLoader + kWarpSize;
constexpr int kScheduler = kMultiplier + kWarpSize;
constexpr int kThreads = kScheduler + kWarpSize;
constexpr int kReplyReaders = kPair * (kTensorLanes + 1) + 2;

// The barriers of a ring whose slots one side fills and the other empties.
template <int SLOTS>
struct Handoff {
  __device__ __forceinline__ void init(int emptiers) {
    if (threadIdx.x >= SLOTS) return;
    full[threadIdx.x].init(1);
    empty[threadIdx.x].init(emptiers);
  }

  Mbarrier full[SLOTS];
  Mbarrier empty[SLOTS];
};

struct Shared {
  CancelReply reply[kReplies];
  Handoff<kReplies> replies;
  Handoff<kMostStages> stages;
  Handoff<kAccumulators> sums;
  std::uint32_t first_accumulator;
};

// Each block holds half of a tile's rows of A, of B and of the sums.
template <int BN, int BK>
struct Worker {
  static constexpr int kRowBytes = BK * sizeof(half);
  static constexpr int kStageBytes = (kTileRows + BN) / kPair * kRowBytes;

  __device__ half* tile_a() const {
    return reinterpret_cast<half*>(memory + stage_ring.stage * kStageBytes);
  }
  __device__ half* tile_b() const { return tile_a() + kTensorLanes * BK; }
  __device__ std::uint32_t accumulator() const {
    return shared.first_accumulator + sum_ring.stage * BN;
  }

  __device__ __forceinline__ void load(const CUtensorMap& a, const CUtensorMap& b, int row0,
                                       int col0, int k) {
#pragma unroll 1
    for (int k0 = 0; k0 < k; k0 += BK, stage_ring.advance()) {
      Mbarrier& full = shared.stages.full[stage_ring.stage];
      wait_for_cluster(shared.stages.empty[stage_ring.stage], stage_ring.parity ^ 1);
      if (rank == 0) full.arrive_and_expect(kPair * kStageBytes);
      tma_load_for_pair(tile_a(), &a, k0, row0, full);
      tma_load_for_pair(tile_b(), &b, k0, col0 + rank * BN / kPair, full);
    }
  }

  __device__ __forceinline__ void multiply(int k) {
    wait_for_cluster(shared.sums.empty[sum_ring.stage], sum_ring.parity ^ 1);
    tensor_fence_after_sync();
#pragma unroll 1
    for (int k0 = 0; k0 < k; k0 += BK, stage_ring.advance()) {
      wait_for_cluster(shared.stages.full[stage_ring.stage], stage_ring.parity);
#pragma unroll
      for (int i = 0; i < BK; i += kTcgen05K) {
        tcgen05_mma<kPair>(accumulator(), tcgen05_descriptor<kRowBytes>(tile_a() + i),
                           tcgen05_descriptor<kRowBytes>(tile_b() + i),
                           tcgen05_shape(kTileRows, BN), k0 + i > 0);
      }
      tcgen05_commit<kPair>(shared.stages.empty[stage_ring.stage]);
    }
    tcgen05_commit<kPair>(shared.sums.full[sum_ring.stage]);
    sum_ring.advance();
  }

  // The accumulator is given back first, so that a product need not wait for global memory.
  __device__ __forceinline__ void store(const Matrix<float>& d, int row0, int col0) {
    float sums[BN / kPieceColumns][kPieceColumns];
    tcgen05_await(shared.sums.full[sum_ring.stage], sum_ring.parity);
#pragma unroll
    for (int i = 0; i < BN / kPieceColumns; ++i) {
      tensor_load(sums[i], own_quarter(accumulator()) + i * kPieceColumns);
    }
    tensor_finish_loads();
    tensor_fence_before_sync();
    arrive_in_block(0, shared.sums.empty[sum_ring.stage]);
    sum_ring.advance();
#pragma unroll
    for (int i = 0; i < BN / kPieceColumns; ++i) {
      store_piece(d, row0 + threadIdx.x, col0 + i * kPieceColumns, sums[i]);
    }
  }

  __device__ __forceinline__ void request_tile() {
    Mbarrier& full = shared.replies.full[reply_ring.stage];
    wait_for_cluster(shared.replies.empty[reply_ring.stage], reply_ring.parity ^ 1);
#pragma unroll
    for (int to = 0; to < kPair; ++to) arrive_and_expect_in_block(to, full, sizeof(CancelReply));
    shared.reply[reply_ring.stage].request(full);
  }

  __device__ __forceinline__ int next_first_block() {
    wait_for_cluster(shared.replies.full[reply_ring.stage], reply_ring.parity);
    const int block = shared.reply[reply_ring.stage].first_block();
    fence_proxy_async();  // A later reply lands here through the async proxy.
    arrive_in_block(0, shared.replies.empty[reply_ring.stage]);
    reply_ring.advance();
    return block;
  }

  Shared& shared;
  std::uint8_t* memory;
  int rank;
  Ring stage_ring;
  Ring sum_ring{kAccumulators};
  Ring reply_ring{kReplies};
};

// The grid has a pair for each tile, and a pair that runs takes over those that have not started.
template <int BN, int BK>
__global__ void __cluster_dims__(kPair)
    paired_hgemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                 Matrix<float> d, int k, int stages) {
  constexpr int kColumns = allocation_for(kAccumulators * BN);
  extern __shared__ __align__(1024) std::uint8_t memory[];
  __shared__ Shared shared;
  shared.replies.init(kReplyReaders);
  shared.stages.init(1);
  shared.sums.init(kPair * kTensorLanes);
  sync_cluster();  // An allocation also reaches the other block, which must have started.
  if (threadIdx.x < kWarpSize) tensor_allocate<kPair>(shared.first_accumulator, kColumns);
  tensor_sync_block();

  const int rank = blockIdx.x % kPair;
  const bool stores = threadIdx.x < kTensorLanes;
  const bool leads = rank == 0 && (threadIdx.x == kMultiplier || threadIdx.x == kScheduler);
  if (stores || threadIdx.x == kLoader || leads) {
    Worker<BN, BK> worker{shared, memory, rank, {stages}};
    const int tiles_across = ceil_div(d.cols, BN);
    for (int block = blockIdx.x; block != CancelReply::kNone; block = worker.next_first_block()) {
      const int row0 = block / kPair / tiles_across * kTileRows + rank * kTensorLanes;
      const int col0 = block / kPair % tiles_across * BN;
      if (stores) worker.store(d, row0, col0);
      if (threadIdx.x == kLoader) worker.load(a, b, row0, col0, k);
      if (threadIdx.x == kMultiplier) worker.multiply(k);
      if (threadIdx.x == kScheduler) worker.request_tile();
    }
  }

  sync_cluster();
  tensor_fence_after_sync();
  if (threadIdx.x < kWarpSize) {
    __syncwarp();
    tensor_free<kPair>(shared.first_accumulator, kColumns);
  }
}

// `a` is m x k and `b` is n x k, and every row of both must be aligned to 16 bytes.
template <int BN, int BK>
void gemm_tcgen05_pair(Matrix<const half> a, Matrix<const half> b, Matrix<float> d, int stages) {
  constexpr int kRowBytes = Worker<BN, BK>::kRowBytes;
  const CUtensorMap map_a = make_tensor_map<const half>(2, a, {{BK, kTensorLanes, 1}, kRowBytes});
  const CUtensorMap map_b = make_tensor_map<const half>(2, b, {{BK, BN / kPair, 1}, kRowBytes});
  const int tiles = ceil_div(d.rows, kTileRows) * ceil_div(d.cols, BN);
  const int shared_bytes = stages * Worker<BN, BK>::kStageBytes;
  paired_hgemm<BN, BK><<<kPair * tiles, kThreads, shared_bytes>>>(map_a, map_b, d, a.cols, stages);
}

TILEFUZZ_TARGET(gemm_tcgen05_pair, TILEFUZZ_VALUES(BN, 16, 32), TILEFUZZ_VALUES(BK, 16, 32),
                TILEFUZZ_NEEDS_ARCH("sm_100f"))(tf::Case& c) {
  const int stages = c.size("stages", 1, kMostStages);
  const int m = c.size("m", 1, kTileRows + 8, tf::tile(kTensorLanes));
  const int n = c.size("n", 1, 3 * BN, tf::tile(BN));
  const int k = c.size("k", 1, stages * BK + 8, tf::tile(BK));
  auto a = c.input<half>("a", {m, k}, tf::pitched(8), tf::align(16));
  auto b = c.input<half>("b", {n, k}, tf::pitched(8), tf::align(16));
  auto d = c.output<float>("d", {m, n}, tf::pitched(), tf::align(sizeof(float)));
  gemm_tcgen05_pair<BN, BK>(a, b, d, stages);
  c.expect_close(d, product(a.host(), transposed(b.host())), tf::atol(kSumTolerance));
}
