// Runs the same PTX with guards and with the executor's own checks, which must agree.
#pragma once

#include <fmt/core.h>

#include "guarded_kernel.hpp"

namespace tilefuzz::gpu {

// Each test runs with the inline tests, and with coverage, which sends all to the runtime.
class Verdict : public GuardedKernel, public testing::WithParamInterface<bool> {
 protected:
  explicit Verdict(const std::string& arch = "sm_90a") : GuardedKernel(arch) {
    options.coverage = GetParam();
  }

  // What both devices say. `found` is then the guards' first finding.
  std::string of(const std::string& body, const Arguments& arguments = {}) {
    const std::vector<Finding> guarded = run_guarded(body, arguments);
    const std::vector<Finding> plain = run_plain(body, arguments);
    if (verdict_of(guarded) != verdict_of(plain)) {
      return fmt::format("gpu: {}, cpu: {}", verdict_of(guarded), verdict_of(plain));
    }
    if (!guarded.empty()) {
      found = guarded.front();
      EXPECT_EQ(found.stack, plain.front().stack);
      EXPECT_EQ(found.instruction, plain.front().instruction);
      EXPECT_EQ(found.cure, plain.front().cure);
      EXPECT_EQ(place_of(found), place_of(plain.front()));
      EXPECT_THAT(found.touches, testing::IsSubsetOf(plain.front().touches));
    }
    return verdict_of(guarded);
  }

  Finding found;

 private:
  static std::string place_of(const Finding& finding) {
    if (!finding.object || !finding.access) return "nowhere";
    return fmt::format("{} bytes at {}+{} of {}", finding.access->size_bytes, finding.object->name,
                       finding.object->offset_bytes, finding.object->size_bytes);
  }
};

constexpr const char* kTile = ".shared .align 128 .b8 tile[512]; .shared .align 8 .b64 bar;";
// %r0 is `%b` bytes into the tile.
inline const std::string kIntoTile =
    "mov.u32 %r0, tile; cvt.u32.u64 %r1, %b; add.u32 %r0, %r0, %r1;";
inline const std::string kOneThread = "setp.ne.u32 %p0, %t, 0; @%p0 ret;";

inline std::string expecting(int bytes, const std::string& copy) {
  return fmt::format(R"({}{}
    mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.expect_tx.shared.b64 %d9, [bar], {};
    fence.proxy.async; {}
    wait: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra wait;)",
                     kOneThread, kIntoTile, bytes, copy);
}

}  // namespace tilefuzz::gpu
