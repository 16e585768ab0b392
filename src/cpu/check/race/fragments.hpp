// The registers of a wgmma are busy from its issue until a wait covers its group (PTX
// ISA 9.7.15.7). A compiler copies them freely meanwhile, and ptxas removes those copies; so a copy
// is as busy as its source, and only a real use is a race.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/check/per_block.hpp"
#include "cpu/check/transfer.hpp"

namespace tilefuzz::cpu {

class FragmentChecker final : public Checker {
 public:
  void on_block_begin(Launch& launch, Block& block) override;
  void on_activation(WarpState& warp, Activation& activation) override;
  void on_transfer(const Transfer& transfer) override;
  void on_op(const Step& step) override;
  void on_fence(const Step& step, Fence fence) override;
  void on_wait(const Step& step, Queue queue, std::uint32_t newest) override;

 private:
  struct Use {
    std::uint32_t group = 0;  // counted from 1
    Origin wgmma = kNoOrigin;
    bool is_accumulator = false;
    bool is_copy = false;  // whose row another register may take over
  };

  struct Fragments {
    Activation* activation = nullptr;  // that last issued one, while any is in flight
    std::vector<Use> uses;             // by register
    std::uint32_t finished_groups = 0;
    std::uint32_t last_group = 0;
    bool has_fenced = false;

    Use* use_of(Slot slot);
    const Use* busy_use_of(Slot slot);
  };

  Fragments& fragments_of(const WarpState& warp) { return blocks_[*warp.block][warp.index]; }
  void issue(const Step& step);
  void judge_sources(const Step& step);
  static void report(const Step& step, const Use& use, std::string_view verb);

  PerBlock<std::vector<Fragments>> blocks_;
};

}  // namespace tilefuzz::cpu
