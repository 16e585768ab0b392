#include "cpu/check/race/tensor_races.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/check/exemptions/tensor_idioms.hpp"
#include "cpu/events/tensor_findings.hpp"
#include "cpu/state/fault_log.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

bool moves_rows(TensorUse use) { return use == TensorUse::Load || use == TensorUse::Store; }

bool is_by_warp(const TensorRecord& record, const WarpState& warp) {
  return record.issued.block == warp.block->number && record.issued.warp == warp.index;
}

bool overlap(const TensorRecord& one, const TensorRecord& other) {
  return one.first_column < other.end_column && other.first_column < one.end_column &&
         (one.lanes & other.lanes) != 0;
}

bool is_same_area(const TensorArea& one, const TensorArea& other) {
  return one.first_column == other.first_column && one.columns == other.columns;
}

// Whether the hardware keeps two operations of one warp in order, with no wait between them.
bool are_pipelined(const TensorRecord& earlier, const TensorAccess& later) {
  if (moves_rows(earlier.use)) return moves_rows(later.use);
  if (!is_by_tensor_core(later.use)) return false;
  return earlier.use != TensorUse::Accumulator ||
         (later.use == TensorUse::Accumulator && is_same_area(earlier.area, later.area));
}

// Takes the columns of `newer` out of each record that it supersedes.
template <typename IsSuperseded>
void cut_out(std::vector<TensorRecord>& records, const TensorRecord& newer,
             const IsSuperseded& is_superseded) {
  bool has_empty = false;
  for (std::size_t i = records.size(); i-- > 0;) {
    TensorRecord& older = records[i];
    if (!overlap(older, newer) || (older.lanes & ~newer.lanes) != 0 || !is_superseded(older))
      continue;
    TensorRecord right = older;
    right.first_column = newer.end_column;
    older.end_column = newer.first_column;
    has_empty = has_empty || older.first_column >= older.end_column;
    if (right.first_column < right.end_column) records.push_back(right);
  }
  if (!has_empty) return;
  std::erase_if(
      records, [](const TensorRecord& record) { return record.first_column >= record.end_column; });
}

TensorRecord common_part(TensorRecord record, const TensorRecord& other) {
  record.first_column = std::max(record.first_column, other.first_column);
  record.end_column = std::min(record.end_column, other.end_column);
  record.lanes &= other.lanes;
  return record;
}

bool covers(const TensorRecord& outer, const TensorRecord& inner) {
  return outer.first_column <= inner.first_column && inner.end_column <= outer.end_column &&
         (inner.lanes & ~outer.lanes) == 0;
}

// A store that changes the cells keeps the uses before it, since a twin of it may yet race with
// those.
std::vector<TensorRecord> overwritten_by(const TensorAccess& store, const TensorRecord& record,
                                         const std::vector<TensorRecord>& records) {
  std::vector<TensorRecord> kept;
  for (const TensorRecord& older : records) {
    if (older.use >= TensorUse::Allocation || older.is_overwritten || !overlap(older, record))
      continue;
    if (kept.empty() && stores_what_is_there(*store.rows)) break;
    kept.emplace_back(common_part(older, record)).is_overwritten = true;
  }
  return kept;
}

// Adds a record in the place of those that it supersedes.
void add_record(const TensorAccess& access, const TensorRecord& record,
                std::vector<TensorRecord>& records) {
  const bool overwrites = writes(access.use) && !record.has_twin;
  std::vector<TensorRecord> kept;
  if (overwrites && access.use == TensorUse::Store) kept = overwritten_by(access, record, records);
  cut_out(records, record, [&](const TensorRecord& older) {
    // The other block of a pair has yet to be compared with what these two would supersede.
    if (access.use == TensorUse::Allocation || access.use == TensorUse::Free) return false;
    if (overwrites) return older.use < TensorUse::Allocation;
    if (older.use != access.use || older.is_overwritten || !is_by_warp(older, access.step->warp))
      return false;
    return access.use != TensorUse::Load || (!older.ended && older.stack == record.stack);
  });
  records.insert(records.end(), kept.begin(), kept.end());
  records.push_back(record);
}

}  // namespace

void TensorRaceChecker::on_launch_begin() {
  is_in_use_ = false;
  racing_.clear();
  forks_.clear();
}

void TensorRaceChecker::on_block_begin(const Block& block) {
  BlockRecords& records = blocks_.seat(block);
  if (!std::exchange(records.is_used, false)) return;
  for (std::vector<TensorRecord>& quarter : records.quarters) quarter.clear();
  records.loads.fill({});
}

// The values of its open loads are never used.
void TensorRaceChecker::on_warp_end(const WarpState& warp) {
  if (!is_in_use_ || !loads_of(warp).values.has_open_loads()) return;
  loads_of(warp) = {};
  std::erase_if(records_of(warp), [&](const TensorRecord& record) {
    return record.use == TensorUse::Load && !record.ended && is_by_warp(record, warp);
  });
}

TensorRecord TensorRaceChecker::record_of(const TensorAccess& access) {
  const auto& [warp, op, lanes] = *access.step;
  const bool is_tensor_core = is_by_tensor_core(access.use);
  // Any arrival says that its thread's reads are done, and so it does of this work.
  const Stamp stamp =
      ordering_.clocks_of(warp).stamp(is_tensor_core ? Role::TensorCore : Role::Reads);
  return {.use = access.use,
          .area = access.area,
          .first_column = access.area.first_column,
          .end_column = access.area.end_column(),
          .stack = warp.stack_of(op),
          .threads = lanes,
          .issued = stamp,
          .ended = moves_rows(access.use) ? std::nullopt : std::optional(stamp),
          .load = loads_of(warp).newest};
}

bool TensorRaceChecker::has_heard(const TensorAccess& access, const TensorRecord& earlier,
                                  const Stamp& stamp) const {
  const Step& step = *access.step;
  if (stamp.role != Role::TensorCore && is_by_warp(earlier, step.warp)) return true;
  return (ordering_.clocks_of(step.warp).heard_lanes(step.lanes, stamp) & earlier.threads) != 0;
}

bool TensorRaceChecker::follows(const TensorAccess& access, const TensorRecord& earlier) const {
  const WarpState& warp = access.step->warp;
  if (is_by_warp(earlier, warp) && are_pipelined(earlier, access)) return true;
  if (earlier.issued.block != warp.block->number && is_one_act_of_pair(earlier.use, access.use))
    return true;
  return earlier.ended && has_heard(access, earlier, *earlier.ended);
}

// Of several stores of one value, it is enough for a read to follow any. `shared` is the part of
// one of them that the read has.
bool TensorRaceChecker::follows_twins(const TensorAccess& access,
                                      const std::vector<TensorRecord>& records,
                                      TensorRecord shared) const {
  for (const std::uint32_t end = shared.end_column; shared.first_column < end;
       ++shared.first_column) {
    shared.end_column = shared.first_column + 1;
    const auto is_followed_twin = [&](const TensorRecord& other) {
      return other.has_twin && !other.is_overwritten && covers(other, shared) &&
             follows(access, other);
    };
    if (std::ranges::none_of(records, is_followed_twin)) return false;
  }
  return true;
}

void TensorRaceChecker::report(const TensorAccess& access, const TensorRecord& earlier) {
  const auto& [warp, op, lanes] = *access.step;
  // Work that is not waited for races with the free too, and has the same cure.
  if (access.use == TensorUse::Free && racing_.contains(earlier.stack)) return;
  const StackId stack = warp.stack_of(op);
  const std::uint64_t key = std::uint64_t{earlier.stack} << 32 | stack;
  const auto describe = [&] {
    return tensor_race(access, earlier, has_heard(access, earlier, earlier.issued));
  };
  if (earlier.use != TensorUse::Load || earlier.ended) {
    if (warp.faults->repeat(Kind::Race, key, warp, lanes)) return;
    if (is_error(warp.faults->add_first(key, describe()))) racing_.insert({earlier.stack, stack});
    return;
  }
  std::vector<HeldRace>& races = blocks_[*access.owner].loads[earlier.issued.warp].races;
  const auto known = std::ranges::find(races, key, &HeldRace::key);
  if (known == races.end()) return races.push_back({key, describe(), {earlier.load}});
  if (known->loads.back() != earlier.load) known->loads.push_back(earlier.load);
}

void TensorRaceChecker::judge(const TensorAccess& access, TensorRecord& record,
                              std::vector<TensorRecord>& records) {
  const auto conflicts = [&](const TensorRecord& earlier) {
    return overlap(earlier, record) && !follows(access, earlier);
  };
  for (TensorRecord& earlier : records) {
    if (!writes(earlier.use) || earlier.is_overwritten || !conflicts(earlier)) continue;
    if (access.use == TensorUse::Store && earlier.use == TensorUse::Store &&
        stores_what_is_there(*access.rows)) {
      earlier.has_twin = record.has_twin = true;
    } else if (writes(access.use) || !earlier.has_twin ||
               !follows_twins(access, records, common_part(earlier, record))) {
      report(access, earlier);
    }
  }
  if (!writes(access.use)) return;
  // A twin changes nothing for the reads that have seen the same values, but it does for what came
  // before those values.
  for (const TensorRecord& earlier : records) {
    const bool is_at_stake =
        record.has_twin ? earlier.is_overwritten : !earlier.is_overwritten && !writes(earlier.use);
    if (is_at_stake && conflicts(earlier)) report(access, earlier);
  }
}

void TensorRaceChecker::on_access(const TensorAccess& access) {
  BlockRecords& block = blocks_[*access.owner];
  is_in_use_ = block.is_used = true;
  const Step& step = *access.step;
  if (access.use == TensorUse::Load && access.area.first_column == access.rows->first.column)
    loads_of(step.warp).newest = loads_of(step.warp).values.open(step);
  const TensorRecord whole = record_of(access);
  for (std::size_t quarter = 0; quarter < kQuarters; ++quarter) {
    if (access.area.lanes[quarter] == 0) continue;
    TensorRecord record = whole;
    record.lanes = access.area.lanes[quarter];
    judge(access, record, block.quarters[quarter]);
    add_record(access, record, block.quarters[quarter]);
  }
}

void TensorRaceChecker::on_turnover(const Block& owner, const TensorArea& columns) {
  const TensorRecord all{
      .lanes = kAllLanes, .first_column = columns.first_column, .end_column = columns.end_column()};
  for (std::vector<TensorRecord>& records : blocks_[owner].quarters)
    cut_out(records, all, [](const TensorRecord& /*older*/) { return true; });
}

void TensorRaceChecker::on_pair_allocation(const Step& step, const Block& peer) {
  if (ordering_.clocks_of(step.warp).has_heard_of_block(step.lanes, peer.number)) return;
  Finding finding = tensor_finding(Kind::Race, step);
  finding.message = fmt::format("it allocates together with {}, which may not have started",
                                block_text(peer.index));
  finding.cure = "put a cluster barrier before the allocation";
  report_once(step, std::move(finding));
}

// Ends some of the warp's open loads or stores. A load ends the stores that it has read, too.
template <typename IsChosen>
void TensorRaceChecker::end_records(const WarpState& warp, const IsChosen& is_chosen) {
  std::vector<TensorRecord>& records = records_of(warp);
  const Stamp now = ordering_.clocks_of(warp).stamp(Role::Reads);
  const auto is_open = [&](const TensorRecord& record) {
    return !record.ended && is_by_warp(record, warp);
  };
  std::vector<TensorRecord> loads;
  for (TensorRecord& record : records) {
    if (!is_open(record) || !is_chosen(record)) continue;
    record.ended = now;
    if (record.use == TensorUse::Load && !record.is_overwritten) loads.push_back(record);
  }
  for (const TensorRecord& load : loads) {
    for (TensorRecord& store : records) {
      if (store.use == TensorUse::Store && is_open(store) && overlap(store, load))
        store.ended = now;
    }
    cut_out(records, load, [&](const TensorRecord& older) {
      return older.use == TensorUse::Load && older.ended && older.ended != now &&
             !older.is_overwritten && is_by_warp(older, warp);
    });
  }
}

template <typename IsWanted>
void TensorRaceChecker::report_held_races(const WarpState& warp, const IsWanted& is_wanted) {
  std::erase_if(loads_of(warp).races, [&](HeldRace& race) {
    if (std::ranges::none_of(race.loads, is_wanted)) return false;
    if (!warp.faults->repeat(Kind::Race, race.key, warp, 0))
      warp.faults->add_first(race.key, std::move(race.finding));
    return true;
  });
}

void TensorRaceChecker::finish_ended_loads(const WarpState& warp) {
  const LoadedValues& values = loads_of(warp).values;
  const auto has_ended = [&](LoadedValues::LoadMark load) { return !values.is_open(load); };
  report_held_races(warp, has_ended);
  end_records(warp, [&](const TensorRecord& record) {
    return record.use == TensorUse::Load && has_ended(record.load);
  });
}

void TensorRaceChecker::on_wait(const Step& step, AsyncWork work) {
  if (!is_in_use_) return;
  if (work == AsyncWork::TensorLoad) {
    loads_of(step.warp).values.end_all();
    return finish_ended_loads(step.warp);
  }
  end_records(step.warp, [](const TensorRecord& record) { return record.use == TensorUse::Store; });
}

void TensorRaceChecker::on_activation(const WarpState& warp, Activation& activation) {
  if (is_in_use_ && loads_of(warp).values.has_open_loads()) activation.watchers |= kLoadWatcher;
}

void TensorRaceChecker::on_op(const Step& step) {
  LoadedValues& values = loads_of(step.warp).values;
  if (!values.has_open_loads()) {
    step.warp.activation->watchers &= ~kLoadWatcher;
  } else if (const LoadedValues::LoadMark guard = values.mark_of_guard(step);
             step.op.kind == Op::Kind::Branch && values.is_open(guard) &&
             forks_.fork_at(step.op, *step.warp.launch->kernel) != nullptr) {
    // Such a branch is a select in an optimized build, which waits for nothing.
    if (loads_of(step.warp).races.empty()) return;
    const std::set<LoadedValues::LoadMark> loads = values.parts_of(guard);
    report_held_races(step.warp, [&](LoadedValues::LoadMark load) { return loads.contains(load); });
  } else if (values.on_op(step)) {
    finish_ended_loads(step.warp);
  }
}

void TensorRaceChecker::on_store(const Step& step) {
  if (loads_of(step.warp).values.on_store(step)) finish_ended_loads(step.warp);
}

void TensorRaceChecker::on_stack_access(const Step& step, const Extent& extent) {
  loads_of(step.warp).values.on_stack_access(step, extent.first, extent.length_bytes, extent.writes,
                                             extent.length_bytes == extent.size_bytes);
}

void TensorRaceChecker::on_stack_access(const Transfer& transfer) {
  const bool writes = !transfer.writes.empty();
  const std::span<const Span> spans = writes ? transfer.writes : transfer.reads;
  for (const Span& span : spans) {
    if (span.space != ptx::Space::Local) continue;
    loads_of(transfer.warp)
        .values.on_stack_access(transfer, span.bytes, span.size_bytes, writes, spans.size() == 1);
  }
}

void TensorRaceChecker::on_print(const Transfer& transfer) {
  if (loads_of(transfer.warp).values.on_print(transfer)) finish_ended_loads(transfer.warp);
}

void TensorRaceChecker::on_passage(const Passage& passage) {
  loads_of(passage.warp).values.on_passage(passage);
}

}  // namespace tilefuzz::cpu
