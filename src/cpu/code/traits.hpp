// What the gate and the checkers need to know of an instruction, decided when it is decoded.
#pragma once

#include <cstdint>
#include <span>

#include "ptx/isa/footprint.hpp"

namespace tilefuzz::cpu {

using ptx::AsyncWork;
using ptx::Manner;
using ptx::Strength;

constexpr bool is_bulk_copy(AsyncWork work) {
  return work == AsyncWork::BulkLoad || work == AsyncWork::BulkStore;
}
constexpr bool copies(AsyncWork work) { return work == AsyncWork::SmallCopy || is_bulk_copy(work); }
// Such work sees a thread's writes only after a proxy fence (PTX ISA 8.6).
constexpr bool uses_async_proxy(AsyncWork work) {
  return is_bulk_copy(work) || work == AsyncWork::Wgmma || work == AsyncWork::TensorCore;
}

// Why lanes wait for each other at an instruction.
enum class Meeting : std::uint8_t {
  Exchange,  // shfl, vote and their kin
  WarpSync,
  Matrix,  // needs the whole warp
  Barrier,
  AlignedBarrier,
};

constexpr bool is_barrier(Meeting meeting) {
  return meeting == Meeting::Barrier || meeting == Meeting::AlignedBarrier;
}

// How an uninitialized operand reaches the results.
enum class Flow : std::uint8_t {
  Arithmetic,  // it taints all of them
  Moves,       // its bits land where the instruction puts them, beside those of other operands
  Extracts,    // the same, beside nothing but zeros or a sign
  Shifts,      // as Extracts if it only moves bytes about, and otherwise as Mixes
  Mixes,       // it taints those that depend on it
  Gathers,     // it taints the results of every lane
  Matches,     // it taints its own lane's result, and that lane's bit in every other
  Or,
  Xor,
  Sum,     // it taints its own bits and those above
  Select,  // as Extracts, but the last operand taints all
  Shuffle,
  Jump,
  Call,
  LoadParameter,
  StoreParameter,
};

struct Traits {
  bool moves_data = false;
  AsyncWork work = AsyncWork::None;  // that it issues, commits or waits for
  ptx::AsyncStep step = ptx::AsyncStep::None;
  Strength strength = Strength::Weak;
  Manner manner = Manner::Plain;
  Meeting meeting = Meeting::Exchange;
  Flow flow = Flow::Arithmetic;
  bool is_collective = false;  // the warp touches the bytes as one
  bool is_update = false;      // an atomic, or a copy that reduces
  bool releases = false;
  bool acquires = false;
  bool is_relaxed = false;       // of an mbarrier
  bool is_block_scoped = false;  // of an mbarrier
  std::uint8_t word_count = 0;   // of an integer atomic: 1 for 32 bits, 2 for 64, and otherwise 0
  bool observes = false;         // a strong read whose result is used
  bool can_be_flag = false;
  bool can_take_lock = false;  // an atomicCAS or an atomicExch that observes
  // A shared load that may be unfinished at an arrival: see ptx/analysis/pending_loads.hpp.
  bool may_be_pending = false;
  // It may be reported as a SimpleTransfer: a load, a store, an atomic, a cp.async or a wgmma.
  bool is_simple = false;
  bool is_store = false;               // each lane has a value of its own to write
  bool only_copies_registers = false;  // a mov, or a load
  bool uses_tensor_memory = false;

  // The asynchronous work that touches its bytes; None if the thread does so itself.
  AsyncWork issued_work() const { return step == ptx::AsyncStep::Issue ? work : AsyncWork::None; }
};

Traits traits_of(const ptx::Instruction& instruction, std::span<const ptx::Footprint> footprints,
                 bool result_is_used);

}  // namespace tilefuzz::cpu
