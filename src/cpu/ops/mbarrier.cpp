// The mbarrier instructions (PTX ISA 9.7.13.15). The state that an arrival returns is the barrier
// as it stood before.
#include <bit>

#include "cpu/access/executor.hpp"
#include "cpu/ops/decoder.hpp"
#include "cpu/ops/system_families.hpp"
#include "cpu/state/mbarrier.hpp"

namespace tilefuzz::cpu {
namespace {

using Action = MbarrierEvent::Action;
using ptx::Type;

// An event points to const memory, so that checkers cannot change the mbarrier. Its handler may.
Mbarrier& barrier_of(const MbarrierEvent& event) {
  return Mbarrier::at(const_cast<std::byte*>(event.place));
}
MbarrierNotes& notes_of(const MbarrierEvent& event) {
  return event.owner.cluster->blocks[event.owner.rank]->mbarrier_notes[event.place];
}

void end_phase_if_complete(Listener& listener, const MbarrierEvent& event) {
  Mbarrier& barrier = barrier_of(event);
  if (barrier.pending != 0 || barrier.tx_bytes != 0 || barrier.is_initialized == 0) return;
  listener.on_phase_end(event.owner, event.place);
  barrier.parity ^= 1;
  barrier.pending = barrier.expected;
  MbarrierNotes& notes = notes_of(event);
  notes = {.init = notes.init, .phase = notes.phase + 1};
}

void change(Listener& listener, const MbarrierEvent& event) {
  Mbarrier& barrier = barrier_of(event);
  if (event.action == Action::Init) {
    barrier = {.expected = event.arrivals, .pending = event.arrivals, .is_initialized = 1};
    notes_of(event) = {.init = event.step->warp.stack_of(event.step->op)};
    return;
  }
  if (event.tx_bytes > 0) {
    MbarrierNotes& notes = notes_of(event);
    notes.expected_bytes += event.tx_bytes;
    notes.expect = event.step->warp.stack_of(event.step->op);
  }
  barrier.tx_bytes += event.tx_bytes;
  if (event.drops) barrier.expected -= event.arrivals;
  // More lanes may arrive together than the current phase still waits for.
  std::uint64_t arrivals = event.arrivals;
  while (arrivals > barrier.pending && barrier.pending != 0 && barrier.tx_bytes == 0) {
    arrivals -= barrier.pending;
    barrier.pending = 0;
    end_phase_if_complete(listener, event);
  }
  barrier.pending -= arrivals;
  end_phase_if_complete(listener, event);
}

// The checkers hear of each change before it is made, and see a commit that an init overtakes.
void apply(Listener& listener, const MbarrierEvent& event) {
  Cluster& cluster = *event.owner.cluster;
  if (event.action != Action::Init) cluster.finish_commit(event.place);
  listener.on_mbarrier(event);
  if (event.action == Action::Init) cluster.finish_commit(event.place);
  change(listener, event);
}

std::uint32_t operand_of(const Warp& warp, const Op& op, int lane) {
  return warp.row<std::uint32_t>(op.sources[0])[lane];
}

std::int64_t operand_sum(const Step& step) {
  std::int64_t sum = 0;
  for (const int lane : EachLane(step.lanes)) sum += operand_of(step.warp, step.op, lane);
  return sum;
}

// Calls `visit(event)` for the lanes that name each mbarrier.
template <typename Visit>
void for_each_mbarrier(Warp& warp, const Op& op, LaneMask lanes, Action action,
                       const Visit& visit) {
  WarpState& state = state_of(warp);
  const Row<std::byte*>& places = warp.pointers[0];
  while (lanes != 0) {
    std::byte* place = places[first_lane(lanes)];
    Step step{state, op, 0};
    if (warp.layout == LaneLayout::Uniform) {
      step.lanes = lanes;
    } else {
      for_lanes(lanes, [&](int lane) { step.lanes |= places[lane] == place ? lane_bit(lane) : 0; });
    }
    lanes &= ~step.lanes;
    visit(MbarrierEvent{*state.block->cluster->owner_of(place), place, action, &step});
  }
}

void initialize(Warp& warp, const Op& op, LaneMask lanes) {
  for_each_mbarrier(warp, op, lanes, Action::Init, [&](MbarrierEvent event) {
    event.arrivals = operand_of(warp, op, first_lane(event.step->lanes));
    apply(listener_of(warp), event);
  });
  note_write(state_of(warp));
}

void invalidate(Warp& warp, const Op& /*op*/, LaneMask lanes) {
  for (const int lane : EachLane(lanes)) {
    state_of(warp).block->cluster->finish_commit(warp.pointers[0][lane]);
    Mbarrier::at(warp.pointers[0][lane]) = {};
  }
}

template <int kSign>
void transact(Warp& warp, const Op& op, LaneMask lanes) {
  for_each_mbarrier(warp, op, lanes, Action::Transact, [&](MbarrierEvent event) {
    event.tx_bytes = kSign * operand_sum(*event.step);
    apply(listener_of(warp), event);
  });
  note_write(state_of(warp));
}

struct Arrival {
  bool drops;
  bool expects_tx;  // then the operand counts bytes, and there is one arrival
};

void arrive(Warp& warp, const Op& op, LaneMask lanes) {
  const auto arrival = op.options<Arrival>();
  for_each_mbarrier(warp, op, lanes, Action::Arrive, [&](MbarrierEvent event) {
    const std::int64_t sum = operand_sum(*event.step);
    event.arrivals = arrival.expects_tx ? std::popcount(event.step->lanes) : sum;
    event.tx_bytes = arrival.expects_tx ? sum : 0;
    event.drops = arrival.drops;
    event.owner.cluster->finish_commit(event.place);
    Mbarrier before = Mbarrier::at(event.place);
    for (const int lane : EachLane(event.step->lanes)) {
      const std::uint32_t count = arrival.expects_tx ? 1 : operand_of(warp, op, lane);
      warp.mutable_row<std::uint64_t>(op.destinations[0])[lane] =
          std::bit_cast<std::uint64_t>(before);
      before.pending -= count;
    }
    apply(listener_of(warp), event);
  });
  note_write(state_of(warp));
}

template <bool kByParity>
LaneMask lanes_that_pass(const MbarrierEvent& event) {
  const auto& [warp, op, lanes] = *event.step;
  LaneMask passing = 0;
  for_lanes(lanes, [&](int lane) {
    const std::uint32_t parity =
        kByParity ? operand_of(warp, op, lane) & 1
                  : std::bit_cast<Mbarrier>(warp.row<std::uint64_t>(op.sources[0])[lane]).parity;
    passing |= Mbarrier::at(event.place).parity != parity ? lane_bit(lane) : 0;
  });
  return passing;
}

template <bool kByParity>
void test(Warp& warp, const Op& op, LaneMask lanes) {
  WarpState& state = state_of(warp);
  LaneMask passed = 0;
  for_each_mbarrier(warp, op, lanes, Action::Pass, [&](MbarrierEvent event) {
    const LaneMask testing = event.step->lanes;
    LaneMask passing = lanes_that_pass<kByParity>(event);
    if (passing != testing && state.block->cluster->finish_loads(event.place)) {
      note_write(state);
      passing = lanes_that_pass<kByParity>(event);
    }
    passed |= passing;
    for (const Action action : {Action::Pass, Action::Fail}) {
      const Step part{state, op, action == Action::Pass ? passing : testing & ~passing};
      if (part.lanes != 0) listener_of(warp).on_mbarrier({event.owner, event.place, action, &part});
    }
  });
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
void arrive_after_copies(Warp& warp, const Op& op, LaneMask lanes) {
  state_of(warp).small_copies.finish(lanes);
  for_each_mbarrier(warp, op, lanes, Action::ArriveAfterCopies, [&](MbarrierEvent event) {
    event.arrivals = kCounts ? std::popcount(event.step->lanes) : 0;
    apply(listener_of(warp), event);
  });
  note_write(state_of(warp));
}

Handler decode_arrival(Decoder& decoder) {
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

Handler decode_mbarrier(Decoder& decoder) {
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
  if (instruction.has("init")) return initialize;
  if (instruction.has("expect_tx")) return transact<1>;
  return instruction.has("complete_tx") ? transact<-1> : nullptr;
}

Handler decode_pending_count(Decoder& decoder) {
  decoder.destination(0, Type::U32);
  decoder.source(1, Type::B64);
  return pending_count;
}

}  // namespace

void land(Listener& listener, Cluster& cluster, std::byte* place, std::uint32_t size_bytes) {
  apply(listener,
        {*cluster.owner_of(place), place, Action::Land, nullptr, 0, -std::int64_t{size_bytes}});
}

void arrive_after_work(Listener& listener, const Step& step, const Block& owner, std::byte* place) {
  owner.cluster->finish_commit(place);
  listener.on_mbarrier({owner, place, Action::ArriveAfterCopies, &step, 1});
  owner.cluster->hold_arrival({place, [&listener, &owner, place] {
                                 change(listener,
                                        {owner, place, Action::ArriveAfterCopies, nullptr, 1});
                               }});
}

void add_mbarriers(InstructionSet& set) {
  set["mbarrier"] = set["cp.async.mbarrier.arrive"] = decode_mbarrier;
  set["mbarrier.pending_count"] = decode_pending_count;
}

}  // namespace tilefuzz::cpu
