#include "cpu/check/exemptions/loaded_values.hpp"

#include <algorithm>

namespace tilefuzz::cpu {
namespace {

using LoadMark = LoadedValues::LoadMark;

constexpr std::size_t kWordBytes = 4;

// One for each word of the registers and of a lane's frame, and a last one for all of its allocas.
std::span<LoadMark> marks_of(const Activation& activation) {
  const Routine& routine = *activation.routine;
  if (activation.load_marks.empty())
    activation.load_marks.resize((routine.register_bytes + routine.frame_bytes) / kWordBytes + 2);
  return activation.load_marks;
}

std::span<LoadMark> marks_of(const Activation& activation, Slot slot) {
  if (slot.bank != Slot::Bank::Registers) return {};
  return marks_of(activation).subspan(slot.offset_bytes / kWordBytes, 1);
}

std::span<LoadMark> marks_in_frame(const Activation& activation, std::size_t offset_bytes,
                                   std::size_t size_bytes) {
  const Routine& routine = *activation.routine;
  const std::size_t end_bytes =
      std::min<std::size_t>(offset_bytes + size_bytes, routine.frame_bytes);
  const std::size_t first = (routine.register_bytes + offset_bytes) / kWordBytes;
  const std::size_t end = (routine.register_bytes + end_bytes + kWordBytes - 1) / kWordBytes;
  return marks_of(activation).subspan(first, end - first);
}

std::span<LoadMark> marks_of(const Activation& activation, const CallValue& value) {
  return value.slot ? marks_of(activation, *value.slot)
                    : marks_in_frame(activation, value.frame_offset_bytes, value.size_bytes);
}

struct StackMarks {
  std::span<LoadMark> marks;
  bool is_exact = false;  // they are of these bytes alone
};

StackMarks marks_on_stack(const WarpState& warp, const std::byte* bytes, std::size_t size_bytes) {
  const auto offset_from = [&](const std::byte* start) {
    return reinterpret_cast<std::uintptr_t>(bytes) - reinterpret_cast<std::uintptr_t>(start);
  };
  for (const Activation* level = warp.activation; level != nullptr; level = level->caller) {
    const std::size_t frame_bytes = level->routine->frame_bytes;
    if (offset_from(level->frames) < frame_bytes * kWarpSize) {
      return {marks_in_frame(*level, offset_from(level->frames) % frame_bytes, size_bytes),
              size_bytes % kWordBytes == 0};
    }
    for (const StackAllocation& allocation : level->allocations) {
      if (offset_from(allocation.bytes.data()) < allocation.bytes.size())
        return {marks_of(*level).last(1)};
    }
  }
  return {};
}

}  // namespace

LoadMark LoadedValues::add(Node node) {
  nodes_.push_back(node);
  return first_ + static_cast<LoadMark>(nodes_.size() - 1);
}

LoadMark LoadedValues::joined(LoadMark one, LoadMark other) {
  if (!is_open(one)) return other;
  if (one == other || !is_open(other)) return one;
  return add({one, other});
}

LoadMark LoadedValues::joined(std::span<const LoadMark> marks) {
  LoadMark all = kNoLoad;
  for (const LoadMark mark : marks) all = joined(all, mark);
  return all;
}

LoadMark LoadedValues::mark_of_guard(const Step& step) {
  if (!step.op.is_guarded) return kNoLoad;
  const std::span<LoadMark> marks = marks_of(*step.warp.activation, step.op.guard);
  return marks.empty() ? kNoLoad : marks.front();
}

std::set<LoadMark> LoadedValues::parts_of(LoadMark mark) const {
  std::set<LoadMark> parts;
  for (std::vector<LoadMark> marks{mark}; !marks.empty();) {
    const LoadMark next = marks.back();
    marks.pop_back();
    if (is_open(next) && parts.insert(next).second)
      marks.insert(marks.end(), {nodes_[next - first_].left, nodes_[next - first_].right});
  }
  return parts;
}

LoadMark LoadedValues::mark_of_sources(const Step& step) {
  LoadMark all = kNoLoad;
  for (const Slot slot : std::span(step.op.sources, step.op.source_count))
    all = joined(all, joined(marks_of(*step.warp.activation, slot)));
  return all;
}

void LoadedValues::set(std::span<LoadMark> marks, LoadMark mark, bool replaces) {
  for (LoadMark& held : marks) held = replaces ? mark : joined(held, mark);
}

// A row that lanes share may still hold the others' values.
void LoadedValues::set_destinations(const Step& step, LoadMark mark) {
  for (const Slot slot : std::span(step.op.destinations, step.op.destination_count))
    set(marks_of(*step.warp.activation, slot), mark, step.warp.covers_warp(step.lanes));
}

LoadMark LoadedValues::open(const Step& load) {
  for (Activation* level = load.warp.activation; level != nullptr; level = level->caller)
    level->watchers |= kLoadWatcher;
  ++open_count_;
  const LoadMark mark = add({});
  set_destinations(load, mark);
  return mark;
}

void LoadedValues::end_all() {
  first_ += static_cast<LoadMark>(nodes_.size());
  nodes_.clear();
  open_count_ = 0;
}

bool LoadedValues::end(LoadMark mark) {
  if (!is_open(mark)) return false;
  const std::size_t count_before = open_count_;
  for (const LoadMark part : parts_of(mark)) {
    Node& node = nodes_[part - first_];
    node.has_ended = true;
    if (node.left == kNoLoad) --open_count_;
  }
  const bool has_ended_any = open_count_ != count_before;
  if (open_count_ == 0) end_all();
  return has_ended_any;
}

bool LoadedValues::on_op(const Step& step) {
  const auto& [warp, op, lanes] = step;
  const Site& site = *op.site;
  const Activation& activation = *warp.activation;
  const LoadMark guard = mark_of_guard(step);
  const Step executing{warp, op, warp.executing(op, lanes)};
  const LoadMark sources = executing.lanes == 0 ? kNoLoad : mark_of_sources(step);

  if (op.kind != Op::Kind::Helper && site.parameter) {
    const std::span<LoadMark> parameter = marks_of(activation, *site.parameter);
    if (op.destination_count == 0) {
      set(parameter, sources, site.parameter->size_bytes % kWordBytes == 0);
    } else {
      set_destinations(executing, joined(parameter));
    }
    return false;
  }
  const bool is_access = op.kind != Op::Kind::Helper && !site.checks.empty();
  if (!is_access && op.destination_count != 0) {
    set_destinations(executing, joined(guard, sources));
    return false;
  }
  // Whether the data of a plain store counts depends on where it goes, which is known only later.
  LoadMark needed = joined(guard, is_access && site.traits.is_store ? kNoLoad : sources);
  if (is_access && site.traits.is_update) needed = joined(needed, sources);
  for (const AccessCheck& check : site.checks) {
    if (is_access && executing.lanes != 0)
      needed = joined(needed, joined(marks_of(activation, check.address)));
  }
  set_destinations(executing, kNoLoad);
  return end(needed);
}

bool LoadedValues::on_print(const Transfer& transfer) {
  LoadMark all = kNoLoad;
  for (const Span& span : transfer.reads)
    all = joined(all, joined(marks_on_stack(transfer.warp, span.bytes, span.size_bytes).marks));
  return end(all);
}

void LoadedValues::on_stack_access(const Step& step, const std::byte* bytes, std::size_t size_bytes,
                                   bool writes, bool is_uniform) {
  const auto [marks, is_exact] = marks_on_stack(step.warp, bytes, size_bytes);
  if (writes) {
    return set(marks, mark_of_sources(step),
               is_exact && is_uniform && step.warp.covers_warp(step.lanes));
  }
  // on_op has cleared the destinations, and there may be more pieces to come.
  set_destinations({step.warp, step.op, 0}, joined(marks));
}

void LoadedValues::on_passage(const Passage& passage) {
  const auto& [warp, to, places, from, values, lanes] = passage;
  for (std::size_t i = 0; i < std::min(places.size(), values.size()); ++i) {
    const std::span<LoadMark> targets = marks_of(to, places[i]);
    const std::span<LoadMark> sources = marks_of(from, values[i]);
    const bool replaces = warp.covers_warp(lanes);
    if (targets.size() != sources.size()) {
      set(targets, joined(sources), replaces);
      continue;
    }
    for (std::size_t word = 0; word < targets.size(); ++word)
      set(targets.subspan(word, 1), sources[word], replaces);
  }
}

}  // namespace tilefuzz::cpu
