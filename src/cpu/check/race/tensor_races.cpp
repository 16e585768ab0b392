#include "cpu/check/race/tensor_races.hpp"

#include <fmt/core.h>

#include <algorithm>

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

bool stores_what_is_there(const TensorRows& rows) {
  const TensorMemory& memory = rows.warp.block->tensor_memory;
  for (std::uint32_t index = 0; index < rows.registers.size(); ++index) {
    const Row<std::uint32_t>& values = rows.warp.row<std::uint32_t>(rows.registers[index]);
    for (int thread = 0; thread < kWarpSize; ++thread) {
      const auto [lane, column] = rows.cell_of(thread, index);
      for (std::uint32_t half = 0; half < rows.cells_per_register(); ++half) {
        if (memory.column(column + half)[lane] != rows.stored_part(values[thread], half))
          return false;
      }
    }
  }
  return true;
}

void add_race(const WarpState& warp, std::uint64_t key, LaneMask lanes, Finding finding) {
  if (!warp.faults->repeat(Kind::Race, key, warp, lanes))
    warp.faults->add_first(key, std::move(finding));
}

}  // namespace

void TensorRaceChecker::on_block_begin(const Block& block) {
  BlockRecords& records = blocks_.seat(block);
  if (!std::exchange(records.is_used, false)) return;
  for (std::vector<TensorRecord>& quarter : records.quarters) quarter.clear();
  for (std::vector<OpenLoad>& loads : records.loads) loads.clear();
}

// The values of its open loads are never used.
void TensorRaceChecker::on_warp_end(const WarpState& warp) {
  if (!is_in_use_ || loads_of(warp).empty()) return;
  loads_of(warp).clear();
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
          .ended = moves_rows(access.use) ? std::nullopt : std::optional(stamp)};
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
  // A pair allocates as one, and frees as one. But neither block may free while the other is still
  // in its allocation.
  if (earlier.issued.block != warp.block->number &&
      (access.use == TensorUse::Allocation || earlier.use == TensorUse::Allocation)) {
    if (access.use != TensorUse::Free && earlier.use != TensorUse::Free) return true;
  }
  if (access.use == TensorUse::Free && earlier.use == TensorUse::Free) return true;
  return earlier.ended && has_heard(access, earlier, *earlier.ended);
}

// Of several stores of one value, it is enough for a read to follow any.
bool TensorRaceChecker::follows_twin(const TensorAccess& access,
                                     const std::vector<TensorRecord>& records,
                                     const TensorRecord& earlier) const {
  return earlier.has_twin && !writes(access.use) &&
         std::ranges::any_of(records, [&](const TensorRecord& other) {
           return other.has_twin && overlap(other, earlier) && follows(access, other);
         });
}

void TensorRaceChecker::report(const TensorAccess& access, const TensorRecord& earlier) {
  const auto& [warp, op, lanes] = *access.step;
  const std::uint64_t key = std::uint64_t{earlier.stack} << 32 | warp.stack_of(op);
  const auto describe = [&] {
    return tensor_race(access, earlier, has_heard(access, earlier, earlier.issued));
  };
  if (earlier.use != TensorUse::Load || earlier.ended) {
    if (!warp.faults->repeat(Kind::Race, key, warp, lanes)) warp.faults->add_first(key, describe());
    return;
  }
  for (OpenLoad& load : blocks_[*access.owner].loads[earlier.issued.warp]) {
    const auto is_same = [&](const HeldRace& race) {
      return race.key == key && race.is_superseded == earlier.is_superseded;
    };
    if (load.stack == earlier.stack && std::ranges::none_of(load.races, is_same))
      load.races.push_back({key, describe(), earlier.is_superseded});
  }
}

void TensorRaceChecker::add(const TensorAccess& access, TensorRecord record,
                            std::vector<TensorRecord>& records) {
  for (TensorRecord& earlier : records) {
    if (!overlap(earlier, record) || (!writes(earlier.use) && !writes(access.use)) ||
        follows(access, earlier) || follows_twin(access, records, earlier)) {
      continue;
    }
    if (access.use == TensorUse::Store && earlier.use == TensorUse::Store &&
        stores_what_is_there(*access.rows)) {
      earlier.has_twin = record.has_twin = true;
    } else if (!record.has_twin || writes(earlier.use)) {
      report(access, earlier);
    }
  }
  const WarpState& warp = access.step->warp;
  cut_out(records, record, [&](const TensorRecord& older) {
    // The other block of a pair has yet to be compared with what these two would supersede.
    if (access.use == TensorUse::Allocation || access.use == TensorUse::Free) return false;
    if (writes(access.use) && !record.has_twin) return older.use < TensorUse::Allocation;
    const bool is_like_it = older.use == access.use && is_by_warp(older, warp);
    return is_like_it &&
           (access.use != TensorUse::Load || (!older.ended && older.stack == record.stack));
  });
  records.push_back(record);
}

// The instruction overwrites the registers of its last run.
void TensorRaceChecker::open_load(const TensorAccess& access, StackId stack) {
  const WarpState& warp = access.step->warp;
  std::vector<OpenLoad>& loads = loads_of(warp);
  const auto open = std::ranges::find(loads, stack, &OpenLoad::stack);
  if (open == loads.end()) return loads.push_back({stack, access.step->op.site});
  if (access.area.first_column != access.rows->first.column) return;
  for (HeldRace& race : open->races) race.is_superseded = true;
  for (TensorRecord& record : records_of(warp)) {
    if (!record.ended && record.stack == stack && is_by_warp(record, warp))
      record.is_superseded = true;
  }
}

void TensorRaceChecker::on_access(const TensorAccess& access) {
  BlockRecords& block = blocks_[*access.owner];
  is_in_use_ = block.is_used = true;
  if (access.use == TensorUse::Store) on_store(*access.step);
  TensorRecord record = record_of(access);
  if (access.use == TensorUse::Load) open_load(access, record.stack);
  for (std::size_t quarter = 0; quarter < kQuarters; ++quarter) {
    record.lanes = access.area.lanes[quarter];
    if (record.lanes != 0) add(access, record, block.quarters[quarter]);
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
    if (record.use == TensorUse::Load) loads.push_back(record);
  }
  for (const TensorRecord& load : loads) {
    for (TensorRecord& store : records) {
      if (store.use == TensorUse::Store && is_open(store) && overlap(store, load))
        store.ended = now;
    }
    cut_out(records, load, [&](const TensorRecord& older) {
      return older.use == TensorUse::Load && older.ended && older.ended != now &&
             is_by_warp(older, warp);
    });
  }
}

// With no wait, only the values of the instruction's last run are known to be wanted.
void TensorRaceChecker::end_load(const WarpState& warp, OpenLoad& load, bool was_awaited) {
  for (HeldRace& race : load.races) {
    if (was_awaited || !race.is_superseded) add_race(warp, race.key, 0, std::move(race.finding));
  }
  if (was_awaited) return;
  std::erase_if(records_of(warp), [&](const TensorRecord& record) {
    return record.is_superseded && !record.ended && record.stack == load.stack &&
           is_by_warp(record, warp);
  });
  end_records(warp, [&](const TensorRecord& record) { return record.stack == load.stack; });
}

void TensorRaceChecker::on_wait(const Step& step, AsyncWork work) {
  if (!is_in_use_) return;
  const TensorUse use = work == AsyncWork::TensorLoad ? TensorUse::Load : TensorUse::Store;
  end_records(step.warp, [&](const TensorRecord& record) { return record.use == use; });
  if (use != TensorUse::Load) return;
  for (OpenLoad& load : loads_of(step.warp)) end_load(step.warp, load, /*was_awaited=*/true);
  loads_of(step.warp).clear();
}

void TensorRaceChecker::end_stored_loads(const Step& store) {
  std::erase_if(loads_of(store.warp), [&](OpenLoad& load) {
    if (!stored_loads_.may_store(*store.op.site, *load.site)) return false;
    end_load(store.warp, load, /*was_awaited=*/false);
    return true;
  });
}

}  // namespace tilefuzz::cpu
