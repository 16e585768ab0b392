#include "cpu/check/uninitialized/register_flow.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "cpu/check/exemptions/idioms.hpp"
#include "cpu/code/register_layout.hpp"
#include "cpu/state/rows.hpp"

namespace tilefuzz::cpu {
namespace {

struct alignas(std::max_align_t) RowOfBits : std::array<std::byte, row_bytes_of(16)> {};

std::span<const Slot> destinations_of(const Op& op) {
  return {op.destinations, op.destination_count};
}

// Which lane each lane reads: what the shuffle gives when each holds its own number.
Row<std::uint32_t> source_lanes(const Step& step) {
  enum : std::uint8_t { kNumbers, kResults, kPredicate, kRows };
  std::array<Row<std::uint32_t>, kRows> rows{};
  std::iota(rows[kNumbers].begin(), rows[kNumbers].end(), 0);
  const auto slot_of = [](std::uint32_t row, std::uint8_t lane_bytes) {
    return Slot{row * row_bytes_of(4), Slot::Bank::Gathered, lane_bytes};
  };
  const std::array sources{slot_of(kNumbers, 4), step.op.sources[1], step.op.sources[2]};
  const std::array destinations{slot_of(kResults, 4), slot_of(kPredicate, 0)};
  Op op = step.op;
  op.sources = sources.data();
  op.destinations = destinations.data();
  Warp warp = step.warp;
  warp.banks[static_cast<std::size_t>(Slot::Bank::Gathered)] =
      reinterpret_cast<std::byte*>(rows.data());
  op.site->semantics(warp, op, step.lanes);
  return rows[kResults];
}

void spread_upwards(RowOfBits& bits, std::size_t lane_bytes) {
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    std::uint64_t value = 0;
    std::memcpy(&value, &bits[lane * lane_bytes], lane_bytes);
    value |= 0 - value;
    std::memcpy(&bits[lane * lane_bytes], &value, lane_bytes);
  }
}

void spread_within_bytes(RowOfBits& bits, std::size_t lane_bytes) {
  for (std::byte& byte : std::span(bits).first(row_bytes_of(lane_bytes))) {
    byte |= static_cast<std::byte>(0 - std::to_integer<unsigned>(byte));
  }
}

// Setting a bit-field clears it first, or sets a constant. This adds to a mask that was never
// zeroed.
bool adds_to_unwritten_word(const Step& step) {
  const Taint& taint = step.warp.activation->taint;
  const std::span sources(step.op.sources, step.op.source_count);
  const auto is_unwritten_word = [&](Slot slot) {
    const LaneMask lanes = taint.lanes_of(slot) & step.lanes;
    if (lanes == 0 || slot.lane_bytes == 0 || (taint.mark_of(slot) & kWholeValueBit) == 0)
      return false;
    const std::span bits(taint.bits_of(slot) + first_lane(lanes) * slot.lane_bytes,
                         slot.lane_bytes);
    return std::ranges::count(bits, std::byte{0xff}) == slot.lane_bytes;
  };
  return std::ranges::count(sources, Slot::Bank::Constants, &Slot::bank) == 0 &&
         std::ranges::any_of(sources, is_unwritten_word);
}

void follow_match(const Step& step, LaneMask affected, Mark mark) {
  Row<LaneMask> bits;
  for (int lane = 0; lane < kWarpSize; ++lane)
    bits[lane] = has_lane(affected, lane) ? kAllLanes : affected;
  step.warp.activation->taint.set(step.op.destinations[0], step.lanes,
                                  reinterpret_cast<const std::byte*>(bits.data()),
                                  as_computed(mark));
}

bool reads(const Op& op, Slot slot) {
  return std::ranges::any_of(std::span(op.sources, op.source_count), [&](Slot source) {
    return source.bank == slot.bank && source.offset_bytes == slot.offset_bytes;
  });
}

// Whether the next thing that happens to the op's result is a store of all its bytes.
bool is_stored_whole(const Op& op) {
  constexpr int kMostOpsAhead = 64;
  Slot result = op.destinations[0];
  for (const Op* next = &op + 1; !next->transfers_control && next - &op < kMostOpsAhead; ++next) {
    if (!reads(*next, result)) continue;
    const ptx::Instruction& reader = *next->site->instruction;
    if (next->kind == Op::Kind::Access && next->site->traits.is_store) {
      return ptx::bits_of(reader.types().at(0)) ==
             ptx::bits_of(op.site->instruction->types().at(0));
    }
    if (!reader.is("mov") || next->source_count != 1 || next->destination_count != 1) return false;
    result = next->destinations[0];
  }
  return false;
}

// A compiler that copies a struct's padding may shift whole bytes, to split or to pack a word. It
// never stores the zeros that come in. Any other shift multiplies or divides.
bool shift_computes(const Step& step) {
  constexpr std::uint32_t kByteBits = 8;
  const Row<std::uint32_t>& counts = step.warp.row<std::uint32_t>(step.op.sources[1]);
  for (const int lane : EachLane(step.lanes)) {
    if (counts[lane] % kByteBits != 0) return true;
  }
  return is_stored_whole(step.op);
}

// Adds the bits that a carry or a borrow can reach, in the lanes where only one operand is tainted.
void add_carries(const Step& step, RowOfBits& bits) {
  const auto& [warp, op, lanes] = step;
  const bool subtracts = op.site->instruction->is("sub");
  if (!subtracts && !op.site->instruction->is("add")) return;
  const Taint& taint = warp.activation->taint;
  const std::size_t lane_bytes = op.destinations[0].lane_bytes;
  const LaneMask of_first = taint.lanes_of(op.sources[0]);
  for (const int lane : EachLane((of_first ^ taint.lanes_of(op.sources[1])) & lanes)) {
    std::uint64_t doubtful = 0;
    std::memcpy(&doubtful, &bits[lane * lane_bytes], lane_bytes);
    const auto result_with = [&](std::uint64_t fill) {
      std::array values{integer(warp, op.sources[0], lane), integer(warp, op.sources[1], lane)};
      std::uint64_t& tainted = values[has_lane(of_first, lane) ? 0 : 1];
      tainted = (tainted & ~doubtful) | fill;
      return subtracts ? values[0] - values[1] : values[0] + values[1];
    };
    const std::uint64_t reached = doubtful | (result_with(0) ^ result_with(doubtful));
    std::memcpy(&bits[lane * lane_bytes], &reached, lane_bytes);
  }
}

Mark mark_of_result(const Step& step, Flow flow, Mark mark) {
  if (flow == Flow::Mixes || (flow == Flow::Or && adds_to_unwritten_word(step)) ||
      (flow == Flow::Shifts && shift_computes(step))) {
    return as_computed(mark);
  }
  return flow == Flow::Moves || flow == Flow::Or ? as_mixed(mark) : mark;
}

// One lane's value in a call, as a mark for each byte.
void read_marks(const Activation& from, const CallValue& value, int lane, std::span<Mark> marks) {
  if (!value.slot) {
    std::copy_n(from.marks_of(value, lane), marks.size(), marks.begin());
    return;
  }
  const Mark mark = from.taint.mark_of(*value.slot);
  std::ranges::fill(marks, kClean);
  if (mark == kClean) return;
  const std::byte* bits = from.taint.bits_of(*value.slot) + lane * value.slot->lane_bytes;
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = mark_of_byte(bits[i], mark);
}

}  // namespace

TaintedLanes taint_of_sources(const Step& step) {
  const Taint& taint = step.warp.activation->taint;
  TaintedLanes sources_taint;
  for (const Slot slot : std::span(step.op.sources, step.op.source_count)) {
    const LaneMask lanes = taint.lanes_of(slot) & step.lanes;
    if (lanes != 0)
      sources_taint = {sources_taint.lanes | lanes,
                       stronger(sources_taint.mark, taint.mark_of(slot))};
  }
  return sources_taint;
}

Taint& RegisterFlow::opened(Activation& activation) {
  if (!activation.taint.is_open()) {
    activation.taint.open(activation.routine->register_bytes);
    activation.watchers |= kUninitializedWatcher;
  }
  return activation.taint;
}

void RegisterFlow::clear_destinations(const Step& step) {
  Taint& taint = step.warp.activation->taint;
  if (!taint.is_open()) return;
  for (const Slot slot : destinations_of(step.op)) taint.clear(slot, step.lanes);
}

void RegisterFlow::taint_destinations(const Step& step, LaneMask affected, Mark mark) {
  if (affected == 0 || mark == kClean) return clear_destinations(step);
  Taint& taint = opened(*step.warp.activation);
  for (const Slot slot : destinations_of(step.op)) {
    taint.set_whole(slot, step.lanes, affected, as_computed(mark));
  }
}

void RegisterFlow::follow_probe(const Step& step, Probe& probe, Handler handler, Mark mark) {
  probe.add_destinations(step);
  const std::byte* bits = probe.run(step, handler);
  Taint& taint = opened(*step.warp.activation);
  for (const Slot slot : destinations_of(step.op)) {
    taint.set(slot, step.lanes, bits, mark);
    bits += row_bytes_of(slot.lane_bytes);
  }
}

void RegisterFlow::note_whole_values(const Step& step, std::size_t element_bytes) {
  Taint& taint = step.warp.activation->taint;
  for (const Slot slot : destinations_of(step.op)) {
    const LaneMask tainted = taint.lanes_of(slot) & step.lanes;
    bool is_whole = tainted != 0;
    for (const std::size_t lane : EachLane(tainted)) {
      const std::byte* bits = taint.bits_of(slot) + lane * slot.lane_bytes;
      is_whole = is_whole && std::count(bits, bits + element_bytes, std::byte{}) == 0;
    }
    if (is_whole) taint.set_mark(slot, taint.mark_of(slot) | kWholeValueBit);
  }
}

LaneMask RegisterFlow::lane_that_cancels(const Step& step) const {
  if (scanned_.empty() || !step.op.site->instruction->is("sub")) return 0;
  const Taint& taint = step.warp.activation->taint;
  const Slot sums = step.op.sources[0];
  const Slot terms = step.op.sources[1];
  const Mark mark = as_computed(taint.mark_of(terms));
  if (!scanned_.contains(mark) || as_computed(taint.mark_of(sums)) != mark) return 0;
  return lane_where_scan_cancels(step, taint.lanes_of(sums) & step.lanes, taint.lanes_of(terms));
}

// A probe would let two tainted bits cancel. Where both operands of a sum have tainted bytes beside
// initialized ones, those are taken for packed elements: code that adds those, as __vavgu4 does,
// keeps each carry in its byte by reasons that no mask shows.
void RegisterFlow::follow_bits(const Step& step, Flow flow, Mark mark) const {
  Taint& taint = step.warp.activation->taint;
  RowOfBits bits{};
  bool has_whole_source = false;
  for (const Slot slot : std::span(step.op.sources, step.op.source_count)) {
    if (taint.mark_of(slot) == kClean) continue;
    has_whole_source = has_whole_source || (taint.mark_of(slot) & kWholeValueBit) != 0;
    const std::span more(taint.bits_of(slot), row_bytes_of(slot.lane_bytes));
    std::transform(more.begin(), more.end(), bits.begin(), bits.begin(), std::bit_or{});
  }
  const Slot result = step.op.destinations[0];
  if (flow == Flow::Sum) {
    if (!has_whole_source) add_carries(step, bits);
    (has_whole_source ? spread_upwards : spread_within_bytes)(bits, result.lane_bytes);
  }
  const LaneMask cancelled = lane_that_cancels(step);
  taint.set(result, step.lanes, bits.data(),
            flow == Flow::Sum ? as_computed(mark) : as_mixed(mark));
  if (cancelled != 0) taint.clear(result, cancelled);
}

void RegisterFlow::follow(const Step& step, Flow flow, Handler handler) {
  const Op& op = step.op;
  if (op.destination_count == 0) return;
  const auto [affected, mark] = taint_of_sources(step);
  if (affected == 0 || flow == Flow::Arithmetic) return taint_destinations(step, affected, mark);
  if (flow == Flow::Gathers) return taint_destinations(step, step.lanes, mark);
  if (flow == Flow::Matches) return follow_match(step, affected, mark);
  if (flow == Flow::Xor || flow == Flow::Sum) return follow_bits(step, flow, mark);

  const Taint& taint = step.warp.activation->taint;
  const Slot chooser = op.sources[op.source_count - 1];
  const LaneMask undecided = flow == Flow::Select ? taint.lanes_of(chooser) & step.lanes : 0;
  const Mark chooser_mark = taint.mark_of(chooser);
  probe_.clear();
  probe_.add_tainted_sources(step);
  follow_probe(step, probe_, handler, mark_of_result(step, flow, mark));
  if (undecided != 0) taint_destinations({step.warp, op, undecided}, undecided, chooser_mark);
}

void RegisterFlow::follow_shuffle(const Step& step) {
  const Op& op = step.op;
  const Taint& taint = step.warp.activation->taint;
  const TaintedLanes sources_taint = taint_of_sources(step);
  if (sources_taint.lanes == 0 && step.lanes == kAllLanes) return clear_destinations(step);

  const Row<std::uint32_t> from = source_lanes(step);
  const LaneMask misdirected = taint.lanes_of(op.sources[1]) | taint.lanes_of(op.sources[2]);
  const bool is_tainted = taint.mark_of(op.sources[0]) != kClean;
  if (is_tainted && op.site->instruction->has("up")) {
    scanned_.insert(as_computed(taint.mark_of(op.sources[0])));
  }
  Row<std::uint32_t> bits{};
  Mark mark = sources_taint.mark;
  for (const int lane : EachLane(step.lanes)) {
    const auto source = static_cast<int>(from[lane]);
    if (!has_lane(step.lanes, source)) {
      bits[lane] = ~0U;
      if (mark == kClean) mark = sources_.of_shuffle(step, lane, source);
    } else if (has_lane(misdirected, lane)) {
      bits[lane] = ~0U;
    } else if (is_tainted) {
      bits[lane] = reinterpret_cast<const std::uint32_t*>(taint.bits_of(op.sources[0]))[source];
    }
  }
  clear_destinations(step);
  if (mark == kClean) return;
  opened(*step.warp.activation)
      .set(op.destinations[0], step.lanes, reinterpret_cast<const std::byte*>(bits.data()), mark);
}

void RegisterFlow::follow(const Passage& passage) {
  const auto& [warp, to, places, from, values, lanes] = passage;
  std::vector<Mark> marks;
  for (std::size_t i = 0; i < std::min(places.size(), values.size()); ++i) {
    const CallValue& place = places[i];
    marks.resize(std::min(place.size_bytes, values[i].size_bytes));
    RowOfBits bits{};
    Mark mark = kClean;
    for (const int lane : EachLane(lanes)) {
      read_marks(from, values[i], lane, marks);
      for (std::size_t byte = 0; byte < marks.size(); ++byte) {
        mark = stronger(mark, marks[byte]);
        if (!place.slot) {
          to.marks_of(place, lane)[byte] = marks[byte];
        } else if (marks[byte] != kClean) {
          bits[lane * place.slot->lane_bytes + byte] = std::byte{0xff};
        }
      }
    }
    if (mark != kClean) opened(to);
    if (place.slot && to.taint.is_open()) to.taint.set(*place.slot, lanes, bits.data(), mark);
  }
}

}  // namespace tilefuzz::cpu
