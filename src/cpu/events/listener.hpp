// What the executor tells the checkers. Most events come just before the thing that they describe.
// Events are const: a checker keeps its own state, and reports to the warp's FaultLog.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/events/transfer.hpp"
#include "cpu/state/block.hpp"

namespace tilefuzz::cpu {

// See tensor_work.hpp and tensor_product.hpp.
struct TensorAccess;
struct TensorCopy;
struct TensorProduct;
struct TensorRows;

enum class Fence : std::uint8_t {
  InBlock,
  InCluster,
  InDevice,
  Acquire,
  SharedProxy,
  GlobalProxy,
  TensorCore,  // tcgen05.fence, before or after a synchronization
  MapRelease,
  MapAcquire,  // of the tensor map at its op's source, plus the offset that its options hold
};

// What lanes do with cluster launch control.
enum class CancelEvent : std::uint8_t { Request, SeesFailure, TakesIdOfFailure };

// Arguments on their way to parameters, or results on their way back.
struct Passage {
  const WarpState& warp;
  Activation& to;
  std::span<const CallValue> places;
  const Activation& from;
  std::span<const CallValue> values;
  LaneMask lanes;
};

// What some lanes together, or a copy, do to one mbarrier.
struct MbarrierEvent {
  enum class Action : std::uint8_t { Init, Arrive, ArriveAfterCopies, Transact, Land, Pass, Fail };

  const Block& owner;
  const std::byte* place;
  Action action;
  const Step* step;  // null for a copy that lands
  std::uint64_t arrivals = 0;
  std::int64_t tx_bytes = 0;  // expected if positive, and arrived if negative
  bool drops = false;
};

// The addresses of the first and the last lane of an access that was allowed.
struct ReachedAddresses {
  const Site& site;
  const AccessCheck& check;
  std::uint64_t first;
  std::uint64_t last;
  std::uint64_t size_bytes;
  std::uint64_t object_end;
};

// Two unordered writes race only if their values differ, so a checker may need to see memory before
// and after a write. A copy may land at any time, so it may as well land when its value is wanted.
enum class ValueNeed : std::uint8_t { None, AsTheyAre, OnceCopiesLand };

class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_cluster_begin(const Cluster& cluster) = 0;
  virtual void on_cluster_end(const Cluster& cluster) = 0;
  // A function is called. The kernel's own call comes with its cluster.
  virtual void on_activation(const WarpState& warp, Activation& activation) = 0;
  virtual void on_warp_end(const WarpState& warp) = 0;

  // Only in a launch that gathers coverage.
  virtual void on_reached(const ReachedAddresses& reached) = 0;

  // The fast path for an instruction's memory accesses. If it returns false it has had no effect,
  // and the same bytes follow as a Transfer.
  virtual bool on_simple_transfer(const SimpleTransfer& transfer) = 0;
  // These come in this order. The third follows the write, and only if the first asked for values.
  virtual ValueNeed before_transfer(const Transfer& transfer) = 0;
  virtual void on_transfer(const Transfer& transfer) = 0;
  virtual void on_written(const Transfer& transfer) = 0;

  // A warp has read one object in the constant space.
  virtual void on_constant_read(const Step& step, const Extent& extent) = 0;
  // Bytes that printf or a failed assertion reads, for one lane.
  virtual void on_print(const Transfer& transfer) = 0;
  // A kernel has allocated these bytes, which an earlier block of the heap may have had.
  virtual void on_allocation(const std::byte* bytes, std::size_t size_bytes) = 0;

  // Only in a call that has Activation::watchers. The lanes include those with a false guard.
  virtual void on_op(const Step& step) = 0;
  // The lanes have just divided an integer by zero.
  virtual void on_division_by_zero(const Step& step) = 0;
  // Only if one of the two calls has watchers.
  virtual void on_passage(const Passage& passage) = 0;

  // All the lanes that a collective or a barrier waits for have come.
  virtual void on_meeting(const Step& step) = 0;
  // Before that, if they came by different instructions.
  virtual void on_scattered(const WarpState& warp, std::span<const Path> parts) = 0;
  virtual void on_barrier_arrival(const Step& step, const BarrierArrival& arrival) = 0;
  virtual void on_barrier_release(const Block& block, std::uint32_t barrier) = 0;
  virtual void on_cluster_arrival(const Step& step, bool is_relaxed) = 0;
  virtual void on_cluster_release(const Cluster& cluster) = 0;
  virtual void on_cluster_wait_end(const Step& step) = 0;
  virtual void on_mbarrier(const MbarrierEvent& event) = 0;
  virtual void on_phase_end(const Block& owner, const std::byte* mbarrier) = 0;
  virtual void on_fence(const Step& step, Fence fence) = 0;
  // The id of a failure has been written to the destinations when this is called.
  virtual void on_cancel(const Step& step, CancelEvent event) = 0;
  // griddepcontrol.wait and griddepcontrol.launch_dependents.
  virtual void on_grid_wait(const WarpState& warp) = 0;
  virtual void on_grid_trigger(const WarpState& warp) = 0;

  // An instruction is about to use cells of tensor memory that it has been allowed to.
  virtual void on_tensor_access(const TensorAccess& access) = 0;
  // After those, one of these says what goes where.
  virtual void on_tensor_rows(const TensorRows& rows) = 0;
  virtual void on_tensor_copy(const TensorCopy& copy) = 0;
  virtual void on_tensor_shift(const Block& owner, std::uint32_t first_column) = 0;
  virtual void on_tensor_product(const TensorProduct& product) = 0;
  // The columns have just been allocated, or freed.
  virtual void on_tensor_turnover(const Block& owner, const TensorArea& columns) = 0;
  // A warp has come to allocate together with a warp of `peer`.
  virtual void on_pair_allocation(const Step& step, const Block& peer) = 0;
  // tcgen05.wait, for the warp's loads or for its stores.
  virtual void on_tensor_wait(const Step& step, AsyncWork work) = 0;

  // The step's traits say which kind of asynchronous work these three are about.
  virtual void on_async_fence(const Step& step) = 0;
  virtual void on_commit(const Step& step) = 0;
  // The lanes have waited for all but the `newest` of their groups.
  virtual void on_wait(const Step& step, std::uint32_t newest) = 0;
};

}  // namespace tilefuzz::cpu
