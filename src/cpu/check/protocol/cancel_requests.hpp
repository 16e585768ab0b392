// Reports a block that asks to cancel a cluster after it has seen such a request fail, which is
// undefined (PTX ISA 9.7.13.17).
#pragma once

#include "cpu/events/listener.hpp"
#include "cpu/events/per_block.hpp"

namespace tilefuzz::cpu {

class CancelRequestChecker {
 public:
  void on_block_begin(const Block& block) { failures_.seat(block) = kNoStack; }
  void on_cancel(const Step& step, CancelEvent event);

 private:
  PerBlock<StackId> failures_;  // where the block first saw one
};

}  // namespace tilefuzz::cpu
