#include "cpu/check/race/tensor_race_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/events/tensor_findings.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cpu {
namespace {

std::string label_of(TensorUse use) {
  constexpr std::array kLabels{"the earlier tcgen05.ld",    "the earlier read of a tcgen05.mma",
                               "the earlier tcgen05.st",    "the earlier write of a tcgen05.mma",
                               "the earlier tcgen05.cp",    "the earlier shift",
                               "the earlier tcgen05.alloc", "the earlier tcgen05.dealloc"};
  return kLabels.at(static_cast<std::size_t>(use));
}

TensorArea common_cells(const TensorArea& area, const TensorRecord& earlier) {
  TensorArea common{.first_column = std::max(area.first_column, earlier.first_column)};
  common.columns = std::min(area.end_column(), earlier.end_column) - common.first_column;
  for (std::size_t quarter = 0; quarter < kQuarters; ++quarter)
    common.lanes[quarter] = area.lanes[quarter] & earlier.area.lanes[quarter];
  return common;
}

std::string cure_for(const TensorAccess& access, const TensorRecord& earlier, bool knows_of_issue) {
  const WarpState& warp = access.step->warp;
  const bool is_other_block = earlier.issued.block != warp.block->number;
  const bool is_same_warp = !is_other_block && earlier.issued.warp == warp.index;
  if (is_by_tensor_core(earlier.use)) {
    if (is_same_warp && is_by_tensor_core(access.use)) {
      return "a product's result stays in order only with a product into the same columns: "
             "between the two, commit to an mbarrier and wait for it";
    }
    return "the thread that issued it must follow it with tcgen05.commit, and this warp must first "
           "wait for that very phase of the mbarrier";
  }
  if (knows_of_issue && earlier.use <= TensorUse::Store) {
    return fmt::format("put tcgen05.wait::{} {}", earlier.use == TensorUse::Load ? "ld" : "st",
                       is_same_warp
                           ? "between the two"
                           : "before the barrier or the arrival by which that warp signals");
  }
  if (access.use == TensorUse::Free || earlier.use == TensorUse::Free) {
    return is_other_block || access.owner != warp.block
               ? "a pair frees as one: put a cluster barrier before tcgen05.dealloc"
               : "put a barrier before tcgen05.dealloc that every user of the columns reaches";
  }
  if (earlier.use == TensorUse::Allocation || access.use == TensorUse::Allocation)
    return "put a barrier between the allocation and the first use of its columns";
  if (earlier.use == TensorUse::Load && is_by_tensor_core(access.use)) {
    return "if that load is meant to see this result, its warp must first wait for that very phase "
           "of the mbarrier at which this thread commits. If it is meant to see the last one, this "
           "thread must first wait for that warp, which signals after its tcgen05.wait::ld";
  }
  return "one warp must wait for the other at a barrier or an mbarrier, after the other's "
         "tcgen05.wait or commit; or give each its own columns";
}

}  // namespace

Finding tensor_race(const TensorAccess& access, const TensorRecord& earlier, bool knows_of_issue) {
  const WarpState& warp = access.step->warp;
  const TensorArea common = common_cells(access.area, earlier);
  Finding finding = tensor_finding(Kind::Race, access, common);
  if (finding.tensor_memory) finding.tensor_memory->earlier = cells_of(earlier.area);

  RelatedPlace other = warp.stacks->related_place(label_of(earlier.use), earlier.stack);
  const Threads threads{warp.launch->index_of_block(earlier.issued.block),
                        1U << earlier.issued.warp, earlier.threads};
  other.threads = threads;
  const bool is_same_block = earlier.issued.block == warp.block->number;
  const bool is_same_warp = is_same_block && earlier.issued.warp == warp.index;
  const std::string author =
      is_same_warp ? "the same warp"
                   : fmt::format("warp {}{}", earlier.issued.warp,
                                 is_same_block ? "" : " of " + block_text(threads.block));
  finding.message = fmt::format(
      "nothing orders it after {} by {}, in {} of {}", other.label, author, cells_text(common),
      access.owner == warp.block ? "tensor memory" : "the other block's tensor memory");
  finding.related.push_back(std::move(other));
  finding.cure = cure_for(access, earlier, knows_of_issue);
  // The manual orders two products only if they have one shape, but no GPU is known to need that.
  finding.is_tolerated = is_same_warp && access.use == TensorUse::Accumulator &&
                         earlier.use == TensorUse::Accumulator &&
                         access.area.first_column == earlier.area.first_column;
  return finding;
}

}  // namespace tilefuzz::cpu
