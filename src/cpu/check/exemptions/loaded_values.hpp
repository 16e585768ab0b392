// Sound code often uses what a tcgen05.ld gave, and never waits for the load. The manual gives that
// no order, but a GPU cannot store a value or branch on it before it has come. Arithmetic is not
// enough: FlashInfer has had a load that was still under way after that.
//
// So while a warp has open loads, its registers and its stack are marked with the loads that their
// values come from. A mark is for all lanes at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <vector>

#include "cpu/events/listener.hpp"

namespace tilefuzz::cpu {

// Of one warp.
class LoadedValues {
 public:
  // Names a load, or the loads that two other marks name.
  using LoadMark = std::uint32_t;
  static constexpr LoadMark kNoLoad = 0;

  bool has_open_loads() const { return open_count_ != 0; }
  bool is_open(LoadMark mark) const { return mark >= first_ && !nodes_[mark - first_].has_ended; }

  static LoadMark mark_of_guard(const Step& step);
  // The open marks that it is made of, and itself.
  std::set<LoadMark> parts_of(LoadMark mark) const;

  LoadMark open(const Step& load);
  void end_all();

  // Each of these returns whether it has ended any load.
  bool on_op(const Step& step);
  bool on_store(const Step& step) { return end(mark_of_sources(step)); }
  bool on_print(const Transfer& transfer);

  // The step reads or writes these bytes of some lane's stack.
  void on_stack_access(const Step& step, const std::byte* bytes, std::size_t size_bytes,
                       bool writes, bool is_uniform);
  void on_passage(const Passage& passage);

 private:
  struct Node {
    LoadMark left = kNoLoad;  // neither, for a load
    LoadMark right = kNoLoad;
    bool has_ended = false;
  };

  LoadMark add(Node node);
  LoadMark joined(LoadMark one, LoadMark other);
  LoadMark joined(std::span<const LoadMark> marks);
  LoadMark mark_of_sources(const Step& step);
  void set(std::span<LoadMark> marks, LoadMark mark, bool replaces);
  void set_destinations(const Step& step, LoadMark mark);
  bool end(LoadMark mark);

  // Marks are never used twice, so those that are left from earlier loads need no clearing.
  LoadMark first_ = kNoLoad + 1;
  std::vector<Node> nodes_;
  std::size_t open_count_ = 0;
};

}  // namespace tilefuzz::cpu
