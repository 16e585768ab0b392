#include "cpu/check/race/residency.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/check/exemptions/idioms.hpp"
#include "cpu/check/race/cures.hpp"
#include "cpu/check/race/race_checker.hpp"
#include "cpu/events/place.hpp"
#include "cpu/state/findings.hpp"
#include "cpu/state/mbarrier.hpp"
#include "shadow/rules/place.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {

void ResidencyChecker::on_block_begin(const Block& block) {
  Visits& visits = visits_.seat(block);
  visits.last.clear();
  visits.has_polled = false;
}

void ResidencyChecker::on_transfer(const Transfer& transfer) {
  const bool is_bulk = is_bulk_copy(transfer.work);
  if (!is_bulk && transfer.warp.block->cluster->blocks.size() == 1) return;
  note_visits(transfer, transfer.reads, false);
  note_visits(transfer, transfer.writes, true);
  // A copy's signal is part of its write, unless it goes to the other block of a pair.
  if (transfer.traits().issued_work() == AsyncWork::None)
    note_visits(transfer, transfer.barriers, false);
  if (is_bulk && transfer.signalled != nullptr && !transfer.writes.empty()) {
    const Cluster& cluster = *transfer.warp.block->cluster;
    const Block& signalled = *cluster.owner_of(transfer.signalled);
    if (signalled.holds(transfer.writes.front().bytes)) return;
    note_visit(
        transfer, signalled,
        {record_of(ordering_, transfer, true), &transfer.warp,
         span_at(cluster, transfer.signalled, sizeof(Mbarrier), first_lane(transfer.lanes))});
  }
}

void ResidencyChecker::note_visits(const Transfer& transfer, std::span<const Span> spans,
                                   bool writes) {
  const Block* home = transfer.warp.block;
  const bool is_bulk = is_bulk_copy(transfer.work);
  const Block* last = is_bulk ? nullptr : home;
  for (const Span& span : spans) {
    if (span.space != ptx::Space::Shared) continue;
    if (transfer.traits().observes && home->holds(span.bytes)) visits_[*home].has_polled = true;
    if (last != nullptr && last->holds(span.bytes)) continue;
    const Block* owner = home->cluster->owner_of(span.bytes);
    if (owner == home && !is_bulk) continue;
    last = owner;
    note_visit(transfer, *owner, {record_of(ordering_, transfer, writes), &transfer.warp, span});
  }
}

void ResidencyChecker::note_visit(const Transfer& transfer, const Block& owner,
                                  const Visit& visit) {
  const bool is_known_to_run =
      &owner == transfer.warp.block ||
      ordering_.clocks_of(transfer.warp).has_heard_of_block(transfer.lanes, owner.number);
  if (!is_known_to_run) {
    report(owner, visit, "may not have started",
           "put a cluster barrier before the first such access", /*is_tolerated=*/false);
  }
  std::vector<Visit>& visits = visits_[owner].last;
  const Stamp& stamp = visit.record.stamp;
  const auto same = std::ranges::find_if(visits, [&](const Visit& other) {
    return other.record.stamp.block == stamp.block && other.record.stamp.slot == stamp.slot;
  });
  (same == visits.end() ? visits.emplace_back() : *same) = visit;
}

void ResidencyChecker::on_cluster_end(const Cluster& cluster) {
  for (const Block* owner : cluster.blocks) {
    if (visits_[*owner].last.empty()) continue;
    const VectorClock known = ordering_.last_knowledge(*owner);
    for (const Visit& visit : visits_[*owner].last) {
      const Stamp& stamp = visit.record.stamp;
      if (lanes_at(known.horizons_of(stamp.block), stamp.slot, stamp.tick) != 0) continue;
      // An owner that polls its own memory may have seen a strong write, with no fence to say so.
      if (visit.record.strength != Strength::Weak && visits_[*owner].has_polled) continue;

      report(*owner, visit, "may have exited",
             stamp.is_by_thread()
                 ? "end the kernel with a cluster barrier, so that no block exits while a peer "
                   "uses its shared memory"
                 : "before the block exits, " +
                       missing_synchronization(*visit.warp, visit.record, Strength::Block),
             stamp.role == Role::BulkSources && may_exit_under_bulk_store(*visit.warp));
    }
  }
}

void ResidencyChecker::report(const Block& owner, const Visit& visit, std::string_view problem,
                              std::string cure, bool is_tolerated) {
  const WarpState& warp = *visit.warp;
  const Record& record = visit.record;
  if (warp.faults->repeat(Kind::Race, record.stack, warp, record.lanes)) return;
  const Place place = place_of(warp, ptx::Space::Shared, visit.span.bytes);
  Finding finding = finding_at(Kind::Race, warp, record.stack, record.lanes);
  finding.space = ptx::Space::Shared;
  finding.access = Access{record.writes ? "write" : "read", visit.span.size_bytes, place.address};
  finding.object = shadow::subject_of(place.object, place.address);
  finding.message =
      fmt::format("it touches the shared memory of {}, which {}, {}", block_text(owner.index),
                  problem, shadow::place_inside(place.object, place.address));
  finding.cure = std::move(cure);
  finding.is_tolerated = is_tolerated;
  warp.faults->add_first(record.stack, std::move(finding));
}

}  // namespace tilefuzz::cpu
