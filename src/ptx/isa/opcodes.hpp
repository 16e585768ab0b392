// What each opcode does, apart from the value that it computes. The table is in opcodes.cpp. Both
// devices and every analysis ask it, so that none of them keeps a list of opcodes.
#pragma once

#include <cstdint>
#include <vector>

#include "ptx/syntax/module.hpp"

namespace tilefuzz::ptx {

enum class Category : std::uint8_t {
  Unknown,     // the table has no row for it
  Compute,     // makes registers from the operands of its own lane
  Exchange,    // makes registers from other lanes: shfl, vote, activemask and the like
  Load,        // ld
  Store,       // st, in all its forms
  Atomic,      // atom
  Reduction,   // red, which is an atomic without a result
  Copy,        // cp, with the instructions that commit and await it
  MatrixMove,  // ldmatrix, stmatrix and movmatrix
  Mma,
  Wmma,          // with its loads and stores
  Wgmma,         // with its fence, commit and wait
  TensorMemory,  // tcgen05, in all its forms
  Barrier,
  Mbarrier,      // changes an mbarrier, or reads its state
  MbarrierWait,  // test_wait and try_wait
  Fence,
  Sleep,
  Control,
  Alloca,
  StackPointer,  // stacksave and stackrestore
  TensorMapEdit,
  Hint,  // moves no data, although it may name an address
  Other,
};

enum class Control : std::uint8_t { None, Branch, IndexedBranch, Call, Return, Exit, Trap };

// The threads that execute an instruction together.
enum class Sync : std::uint8_t {
  None,
  Lanes,        // those of its member mask; it orders no memory
  WarpBarrier,  // the lanes of a warp, and it orders their memory accesses
  Warp,         // all 32 lanes, from the same place in the code
  Warpgroup,    // all lanes of four warps
  BlockBarrier,
  ClusterBarrier,
  Grid,  // it concerns the launches before and after this one
};

// Work that goes on after its instruction. The kinds differ in how a thread learns of their end.
enum class AsyncWork : std::uint8_t {
  None,
  SmallCopy,    // cp.async, which joins a group
  BulkLoad,     // a bulk or tensor copy that signals an mbarrier, or the reply to a try_cancel
  BulkStore,    // a bulk or tensor copy that joins a bulk group
  AsyncStore,   // st.async and red.async, which signal an mbarrier
  Wgmma,        // a matrix product, which joins a group
  TensorCore,   // tcgen05.mma, cp and shift, whose commit arrives at an mbarrier
  TensorLoad,   // tcgen05.ld, which has a wait of its own
  TensorStore,  // tcgen05.st, which has one too
};

// The part that an instruction has in its AsyncWork.
enum class AsyncStep : std::uint8_t {
  None,
  Issue,
  Fence,   // orders register accesses before the work that follows
  Commit,  // closes a group
  Wait,    // for all but the newest groups
  WaitForReads,
  CommitAndWait,
  Arrive,  // has an mbarrier count an arrival once the work so far is done
};

enum class Direction : std::uint8_t { Read, Write, ReadWrite };

// A set of spaces, as the bits 1 << Space.
using SpaceSet = std::uint8_t;
constexpr SpaceSet space_bit(Space space) { return 1U << static_cast<unsigned>(space); }

constexpr SpaceSet kGlobalSpace = space_bit(Space::Global);
constexpr SpaceSet kSharedSpace = space_bit(Space::Shared);
constexpr SpaceSet kReadOnlySpaces = space_bit(Space::Param) | space_bit(Space::Const);

// How the bytes that an instruction touches follow from its operands. See footprint.cpp.
// clang-format off
enum class MemoryRule : std::uint8_t {
  Unknown,   // an instruction with an address is then reported as unchecked
  NoAccess,  // it takes an address, and touches nothing there
  Typed, Atomic, BulkZero, CacheLine, CacheHint, Prefetch,
  MatrixRows, MatrixLines, Descriptors,
  TensorAllocation, TensorCommit, TensorOperands,
  SmallCopy, BulkCopy, BulkPrefetch, TensorCopy, TensorPrefetch, MapEdit, MapCopy,
  CancelReply,
  AnyMbarrier,  // it may lie in another block of the cluster
  OwnMbarrier,
  Texels,    // of a texture or a surface, which a GPU keeps within that resource itself
  Multimem,  // it is reported as unchecked
};
// clang-format on

struct MemoryEffect {
  MemoryRule rule = MemoryRule::Unknown;
  Direction direction = Direction::Read;  // of the first address
  SpaceSet spaces = 0;                    // where that may lead if it is generic
};

// One row of the table.
struct Effects {
  Category category = Category::Unknown;
  Control control = Control::None;
  Sync sync = Sync::None;
  AsyncWork async = AsyncWork::None;
  AsyncStep step = AsyncStep::None;
  MemoryEffect memory;
  bool reads_first_operand = false;  // elsewhere, registers in that place are the result
  bool has_two_results = false;      // the second operand is one too
  bool crosses_lanes = false;        // a lane's result depends on the registers of others
  bool varies_by_lane = false;       // lanes with equal operands may get different results
  bool is_aligned = false;           // it is .aligned without saying so
  bool only_arrives = false;         // at a barrier, without waiting there
  bool builds_addresses = false;     // it is cheap, and compilers compute addresses with it
};

// The reference stays valid for the life of the process.
const Effects& effects_of(const Instruction& instruction);

inline Category category_of(const Instruction& instruction) {
  return effects_of(instruction).category;
}
inline Control control_of(const Instruction& instruction) {
  return effects_of(instruction).control;
}
inline bool is_load(const Instruction& instruction) {
  return category_of(instruction) == Category::Load;
}
inline bool is_store(const Instruction& instruction) {
  return category_of(instruction) == Category::Store;
}
inline bool is_call(const Instruction& instruction) {
  return control_of(instruction) == Control::Call;
}

// Registers.

std::vector<RegisterId> written_registers(const Instruction& instruction);
// Its guard and its sources. A wgmma also reads the accumulators that it writes.
std::vector<RegisterId> source_registers(const Instruction& instruction);
// Whether it has a result, and touches no memory, barrier or other function.
bool only_writes_registers(const Instruction& instruction);
// Whether the lanes that run it together may get different results although every register that it
// reads holds the same value in all of them.
bool result_varies_by_lane(const Instruction& instruction);

// Control flow and synchronization.

// Whether it is a bra or a brx.idx.
bool is_branch(const Instruction& instruction);
// Whether it is a ret or an exit.
bool leaves_function(const Instruction& instruction);
// Whether it ends a basic block. A call and a trap do not.
bool transfers_control(const Instruction& instruction);
// Whether it is a clusterlaunchcontrol.try_cancel.
inline bool cancels_cluster(const Instruction& instruction) {
  return instruction.is("clusterlaunchcontrol.try_cancel");
}
// Whether all lanes of a warp must run it from the same place.
bool is_aligned(const Instruction& instruction);
// Whether it is a matrix product of one warp: mma or wmma.mma.
bool is_warp_product(const Instruction& instruction);

// Whether it reads, writes, allocates or frees tensor memory, for which there are no footprints.
bool uses_tensor_memory(const Instruction& instruction);

// The memory model (PTX ISA 8).

// How far apart two threads may be for their strong accesses not to race.
enum class Strength : std::uint8_t { Weak, Block, Cluster, Device };

// How an access asks to be treated.
enum class Manner : std::uint8_t {
  Plain,
  ReadOnly,  // through a cache that never sees the launch's own writes
  Hinted,    // with .cg, .cv or .wt, which bypass L1 and promise nothing
  Volatile,
  Atomic,  // an update, or an access with a memory order
};

// Whether it is an atomic, or a copy that reduces.
bool is_update(const Instruction& instruction);
Strength strength_of(const Instruction& instruction);
Manner manner_of(const Instruction& instruction);
// Whether it is an ld or an atom that is sure to see another thread's write in the end. A red
// returns nothing, so it is no read.
bool is_strong_read(const Instruction& instruction);
bool has_acquire_semantics(const Instruction& instruction);
bool has_release_semantics(const Instruction& instruction);

}  // namespace tilefuzz::ptx
