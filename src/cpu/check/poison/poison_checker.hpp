// Follows uninitialized values from the load that read them, and reports those that reach an
// address, a branch, global memory or printf. A call pays for that only once it holds such a value.
#pragma once

#include "cpu/check/poison/memory_flow.hpp"

namespace tilefuzz::cpu {

class PoisonChecker final : public Checker {
 public:
  void on_launch_begin(Launch& launch) override;
  void on_block_begin(Launch& launch, Block& block) override;
  void on_activation(WarpState& warp, Activation& activation) override;
  void on_warp_end(WarpState& warp) override;
  void on_transfer(const Transfer& transfer) override;
  void on_print(const Transfer& transfer) override;
  void on_op(const Step& step) override;
  void on_passage(const Passage& passage) override;
  void on_meeting(const Step& step) override;
  void on_scattered(WarpState& warp, std::span<const Path> parts) override;

 private:
  void judge(const Step& step, Slot slot, Use use);
  void judge_addresses(const Step& step);
  void judge_builtin_arguments(const Step& step);
  bool enter_fork(const Step& step);
  void follow(const Step& step);
  void follow_call(const Step& step);
  void follow_parameter(const Step& step, bool stores);

  Sources sources_;
  OutputJudge outputs_{sources_};
  RegisterFlow registers_{*this, sources_};
  MemoryFlow memory_{sources_, registers_, outputs_};
};

}  // namespace tilefuzz::cpu
