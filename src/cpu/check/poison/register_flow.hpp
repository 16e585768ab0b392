// Carries stains from the sources of an instruction to its destinations, before it runs.
#pragma once

#include <set>

#include "cpu/check/poison/probe.hpp"
#include "cpu/check/poison/sources.hpp"

namespace tilefuzz::cpu {

class RegisterFlow {
 public:
  // `owner` is made to watch each call that gets a stain.
  RegisterFlow(Checker& owner, Sources& sources) : owner_(owner), sources_(sources) {}

  void begin_launch() { scanned_.clear(); }

  // For an instruction that touches no memory.
  void follow(const Step& step, Flow flow, Handler handler);
  // Runs a probe whose inputs have been added, and stains the destinations by it.
  void follow_probe(const Step& step, Probe& probe, Handler handler, Mark mark);
  void follow_shuffle(const Step& step);
  void follow(const Passage& passage);

  // The `spoiled` lanes get all bits stained, and the step's other lanes none.
  void spoil_destinations(const Step& step, LaneMask spoiled, Mark mark);
  static void clear_destinations(const Step& step);

  // After a load of elements of this size: says which destinations got nothing real.
  static void note_bare(const Step& step, std::size_t element_bytes);

  Stains& opened(Activation& activation);

 private:
  void follow_bits(const Step& step, Flow flow, Mark mark) const;
  LaneMask lane_that_cancels(const Step& step) const;

  Checker& owner_;
  Sources& sources_;
  Probe probe_;
  std::set<Mark> scanned_;  // as computed: those that a shfl.up has moved
};

struct Spoilage {
  LaneMask lanes = 0;
  Mark mark = kClean;
};

// The lanes of the step in which any source has a stain.
Spoilage spoilage_of_sources(const Step& step);

}  // namespace tilefuzz::cpu
