#include "cpu/check/uninitialized/sources.hpp"

#include <fmt/core.h>

#include <limits>

#include "cpu/events/tensor_findings.hpp"
#include "cpu/state/findings.hpp"
#include "shadow/rules/place.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr Mark kMarksPerSource = 4;
constexpr Mark kFirstSourceMark = kMarksPerSource;
constexpr std::size_t kMostSources =
    (std::numeric_limits<Mark>::max() - kFirstSourceMark) / kMarksPerSource;

struct UseWords {
  std::string_view label;
  std::string_view clause;
};

UseWords words_of(Use use) {
  switch (use) {
    case Use::Address:
      return {"used in an address", "goes into an address"};
    case Use::Branch:
      return {"used in a branch", "decides a branch"};
    case Use::Update:
      return {"updated", "goes into an atomic update of global memory"};
    case Use::Print:
      return {"printed", "is printed"};
    default:
      return {"stored to global memory", "reaches global memory"};
  }
}

}  // namespace

void Sources::clear() {
  sources_.clear();
  marks_.clear();
}

Sources::Source* Sources::add(const WarpState& warp, StackId stack, LaneMask lanes, Mark& mark) {
  const auto [entry, is_new] = marks_.try_emplace(stack, kClean);
  mark = entry->second;
  if (!is_new) return nullptr;
  if (sources_.size() == kMostSources) {
    warp.faults->note_unchecked(
        "too many of its instructions read uninitialized memory to follow them all",
        "check an optimized build");
    return nullptr;
  }
  mark = entry->second = static_cast<Mark>(kFirstSourceMark + kMarksPerSource * sources_.size());
  return &sources_.emplace_back(stack, Threads{warp.block->index, 1U << warp.index, lanes});
}

Sources::Source* Sources::add(const Step& step, int lane, Mark& mark) {
  const LaneMask lanes = step.op.site->traits.is_collective ? step.lanes : lane_bit(lane);
  return add(step.warp, step.warp.stack_of(step.op), lanes, mark);
}

Mark Sources::of_read(const Transfer& transfer, const Span& span, std::size_t offset, Mark mark) {
  if (mark != kUnwritten) return mark;
  if (Source* source = add(transfer, span.lane, mark)) {
    source->place = place_of(transfer.warp, span.space, span.bytes + offset);
    source->size_bytes = span.size_bytes;
    source->touches =
        touches_of(*source->place, transfer,
                   transfer.reads.empty() ? transfer.writes : transfer.reads, span.bytes + offset);
  }
  return mark;
}

Mark Sources::of_cell(const Step& step, const Block& owner, TensorAddress cell, Mark mark) {
  if (mark != kUnwritten) return mark;
  if (Source* source = add(step.warp, step.warp.stack_of(step.op), step.lanes, mark)) {
    const TensorArea area = area_of_cell(cell);
    source->cause = fmt::format("nothing has written {} of tensor memory", cells_text(area));
    source->tensor_memory.emplace(picture_of(owner)).at_fault = cells_of(area);
  }
  return mark;
}

Mark Sources::of_accumulator(const Step& step, const Block& owner, TensorAddress cell, Mark mark) {
  const std::size_t known = sources_.size();
  mark = of_cell(step, owner, cell, mark);
  if (sources_.size() != known)
    sources_.back().cure = "give the first product into these columns a false enable-input-d";
  return mark;
}

Mark Sources::of_shuffle(const Step& step, int lane, int absent_lane) {
  Mark mark = kClean;
  if (Source* source = add(step, lane, mark)) {
    source->cause = fmt::format(
        "it is shuffled from lane {}, which has exited or is not in the mask", absent_lane);
    source->cure =
        "keep every lane alive for the shuffle, with a neutral value, or ignore what comes from "
        "absent lanes";
  }
  return mark;
}

Mark Sources::of_division(const Step& step) {
  Mark mark = kClean;
  if (Source* source = add(step.warp, step.warp.stack_of(step.op), step.lanes, mark))
    source->cause = "it comes from an integer division by zero, whose result is unspecified";
  return mark;
}

Mark Sources::of_failed_cancel(const Step& step) {
  Mark mark = kClean;
  if (Source* source = add(step.warp, step.warp.stack_of(step.op), step.lanes, mark)) {
    source->cause = "it is the block index of a try_cancel that failed, which is undefined";
    source->cure = "use the index only where query_cancel.is_canceled is true";
  }
  return mark;
}

Mark Sources::of_register(const WarpState& warp, StackId stack) {
  Mark mark = kClean;
  if (Source* source = add(warp, stack, warp.live, mark)) {
    source->cause = "it is computed from a variable that nothing has set";
    source->cure = "give the variable a value before the loop";
  }
  return mark;
}

void Sources::report(Mark mark, Use use, const WarpState& warp, StackId stack,
                     LaneMask lanes) const {
  if (mark < kFirstSourceMark) return;
  const Source& source = sources_[(mark - kFirstSourceMark) / kMarksPerSource];
  if (warp.faults->repeat(Kind::UninitializedRead, source.stack, warp, lanes)) return;

  Finding finding = finding_at(Kind::UninitializedRead, warp, source.stack, lanes);
  const UseWords words = words_of(use);
  if (stack != source.stack) {
    finding.related.push_back(warp.stacks->related_place(std::string(words.label), stack));
    finding.related.back().threads = finding.threads;
  }
  finding.threads = source.threads;
  if (const std::optional<Place>& place = source.place) {
    finding.space = place->space;
    finding.access = Access{"read", source.size_bytes, place->address};
    finding.object = shadow::subject_of(place->object, place->address);
    finding.touches = source.touches;
    finding.message =
        fmt::format("the value {}, but nothing has written the bytes {}", words.clause,
                    shadow::place_inside(place->object, place->address));
  } else {
    finding.message = fmt::format("the value {}, but {}", words.clause, source.cause);
    finding.cure = source.cure;
    finding.tensor_memory = source.tensor_memory;
    if (source.tensor_memory) finding.space = ptx::Space::Tensor;
  }
  warp.faults->add_first(source.stack, std::move(finding));
}

}  // namespace tilefuzz::cpu
