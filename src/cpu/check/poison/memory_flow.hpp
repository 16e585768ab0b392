// Carries marks between memory and registers, and from memory to memory, before an instruction
// runs.
#pragma once

#include <vector>

#include "cpu/check/poison/outputs.hpp"
#include "cpu/check/poison/register_flow.hpp"

namespace tilefuzz::cpu {

class MemoryFlow {
 public:
  MemoryFlow(Sources& sources, RegisterFlow& registers, OutputJudge& outputs)
      : sources_(sources), registers_(registers), outputs_(outputs) {}

  void follow(const Transfer& transfer);
  void judge_printed(const Transfer& transfer);

 private:
  void load(const Transfer& transfer);
  void store(const Transfer& transfer);
  void update(const Transfer& transfer);
  void touch_word(const Transfer& transfer);
  void copy(const Transfer& transfer);

  // Puts the marks of a span that is being read into `marks_`, and returns the one to blame.
  Mark read_marks(const Transfer& transfer, const Span& span, const Mark* marks);
  // Of a span that is being updated. A few real bytes make the whole of it count as real.
  Mark updated_mark(const Transfer& transfer, const Span& span);
  void write_marks(const Transfer& transfer, const Span& span);

  Sources& sources_;
  RegisterFlow& registers_;
  OutputJudge& outputs_;
  Probe probe_;
  std::vector<Mark> marks_;
};

}  // namespace tilefuzz::cpu
