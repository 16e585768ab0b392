// The mbarrier instructions (PTX ISA 9.7.13.15). The state that an arrival returns is the barrier
// as it stood before.
#include "cpu/exec/mbarrier.hpp"

#include <bit>

#include "cpu/exec/instruction_decoder.hpp"
#include "cpu/exec/launch.hpp"
#include "cpu/ops/system_families.hpp"

namespace tilefuzz::cpu {
namespace {

using ptx::Type;

std::uint32_t operand_of(const Warp& warp, const Op& op, int lane) {
  return warp.row<std::uint32_t>(op.sources[0])[lane];
}

template <void (Mbarrier::*kChange)(std::uint32_t)>
void change(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    (Mbarrier::at(warp.pointers[0][lane]).*kChange)(operand_of(warp, op, lane));
  }
  note_write(state_of(warp));
}

void invalidate(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) Mbarrier::at(warp.pointers[0][lane]) = {};
}

struct Arrival {
  bool drops;
  bool expects_tx;  // then the operand counts bytes, and there is one arrival
};

void arrive(Warp& warp, const Op& op, LaneMask lanes) {
  const auto arrival = op.options<Arrival>();
  for (const int lane : EachLane(lanes)) {
    Mbarrier& barrier = Mbarrier::at(warp.pointers[0][lane]);
    const std::uint32_t operand = operand_of(warp, op, lane);
    const std::uint32_t count = arrival.expects_tx ? 1 : operand;
    if (arrival.expects_tx) barrier.expect_tx(operand);
    warp.mutable_row<std::uint64_t>(op.destinations[0])[lane] =
        std::bit_cast<std::uint64_t>(barrier);
    if (arrival.drops) barrier.expected -= count;
    barrier.arrive(count);
  }
  note_write(state_of(warp));
}

template <bool kByParity>
void test(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  LaneMask passed = 0;
  const std::byte* flushed = nullptr;
  for (const int lane : EachLane(lanes)) {
    std::byte* place = warp.pointers[0][lane];
    const std::uint32_t parity =
        kByParity ? operand_of(warp, op, lane) & 1
                  : std::bit_cast<Mbarrier>(warp.row<std::uint64_t>(op.sources[0])[lane]).parity;
    if (Mbarrier::at(place).parity == parity && std::exchange(flushed, place) != place &&
        state.block->cluster->finish_loads(place)) {
      note_write(state);
    }
    if (Mbarrier::at(place).parity != parity) passed |= lane_bit(lane);
  }
  warp.write_predicate(op.destinations[0], passed, lanes);
  if (const LaneMask failed = lanes & ~passed; failed != 0) {
    note_poll(state, op, failed, warp.pointers[0][first_lane(failed)]);
    state.polls.note_wait();
  }
}

void pending_count(Warp& warp, const Op& op, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    warp.mutable_row<std::uint32_t>(op.destinations[0])[lane] =
        std::bit_cast<Mbarrier>(warp.row<std::uint64_t>(op.sources[0])[lane]).pending;
  }
}

// The thread's copies finish now, which is as early as they may.
template <bool kCounts>
void arrive_after_copies(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  state_of(warp).small_copies.finish(lanes);
  if constexpr (kCounts) {
    for (const int lane : EachLane(lanes)) Mbarrier::at(warp.pointers[0][lane]).arrive(1);
  }
  note_write(state_of(warp));
}

Handler decode_arrival(InstructionDecoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  decoder.destination(0, Type::B64);
  if (decoder.operand_count() > 2) {
    decoder.source(2, Type::U32);
  } else {
    decoder.literal_source(1);
  }
  decoder.options(Arrival{instruction.has("arrive_drop"), instruction.has("expect_tx")});
  return arrive;
}

Handler decode_mbarrier(Decoder& any) {
  InstructionDecoder& decoder = internals_of(any);
  const ptx::Instruction& instruction = decoder.instruction();
  if (decoder.site().checks.empty()) return nullptr;
  decoder.site().on_refusal = stop_launch;
  if (instruction.is("cp")) {
    return instruction.has("noinc") ? arrive_after_copies<true> : arrive_after_copies<false>;
  }
  if (instruction.has("arrive") || instruction.has("arrive_drop")) return decode_arrival(decoder);
  if (instruction.has("test_wait") || instruction.has("try_wait")) {
    decoder.destination(0, Type::Pred);
    decoder.source(2, instruction.has("parity") ? Type::U32 : Type::B64);
    return instruction.has("parity") ? test<true> : test<false>;
  }
  if (instruction.has("inval")) return invalidate;
  decoder.source(1, Type::U32);
  if (instruction.has("init")) return change<&Mbarrier::init>;
  if (instruction.has("expect_tx")) return change<&Mbarrier::expect_tx>;
  return instruction.has("complete_tx") ? change<&Mbarrier::complete_tx> : nullptr;
}

Handler decode_pending_count(Decoder& decoder) {
  decoder.destination(0, Type::U32);
  decoder.source(1, Type::B64);
  return pending_count;
}

}  // namespace

void add_mbarriers(InstructionSet& set) {
  set["mbarrier"] = set["cp.async.mbarrier.arrive"] = decode_mbarrier;
  set["mbarrier.pending_count"] = decode_pending_count;
}

}  // namespace tilefuzz::cpu
