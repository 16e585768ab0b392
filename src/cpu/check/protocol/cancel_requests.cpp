#include "cpu/check/protocol/cancel_requests.hpp"

#include "cpu/check/protocol/misuse.hpp"

namespace tilefuzz::cpu {

// No GPU is known to go wrong for it, so it is a warning.
void CancelRequestChecker::on_cancel(const Step& step, CancelEvent event) {
  const WarpState& warp = step.warp;
  StackId& failure = failures_[*warp.block];
  if (event == CancelEvent::SeesFailure && failure == kNoStack) failure = warp.stack_of(step.op);
  if (event != CancelEvent::Request || failure == kNoStack) return;
  Finding* finding = add_tolerated_misuse(
      warp, warp.stack_of(step.op), step.lanes,
      "it asks to cancel a cluster after its block has seen a request fail, which is undefined");
  if (finding == nullptr) return;
  finding->related.push_back(warp.stacks->related_place("the failure was seen", failure));
  finding->cure = "make no more requests once is_canceled has been false";
}

}  // namespace tilefuzz::cpu
