#include "ptx/isa/targets.hpp"

#include <gmock/gmock.h>

#include <string>

#include "ptx/syntax/parser.hpp"

namespace tilefuzz::ptx {
namespace {

// Empty if the GPU would load it.
std::string refusal_text(const std::string& target, const std::string& gpu,
                         const std::string& instruction = "ret") {
  const Module module = parse(".version 9.0\n.target " + target +
                              "\n.entry k() { .reg .b32 r; .reg .b64 d;" + instruction + "; }");
  const std::optional<Refusal> refusal = refusal_of(module, arch_named(gpu));
  return refusal ? refusal->reason + ": " + refusal->remedy : "";
}

TEST(Targets, PtxRunsOnTheGpusThatItsSuffixAllows) {
  EXPECT_EQ(refusal_text("sm_90", "sm_120a"), "");
  EXPECT_EQ(refusal_text("sm_100f", "sm_103"), "");
  EXPECT_EQ(refusal_text("sm_100a", "sm_100f"), "");
  EXPECT_EQ(refusal_text("sm_90a", "sm_100a"),
            "its PTX is for sm_90a, which an sm_100 GPU cannot run: "
            "give --arch sm_90a, or build it for sm_100a");
  EXPECT_NE(refusal_text("sm_100a", "sm_103a"), "");
  EXPECT_NE(refusal_text("sm_100f", "sm_120a"), "");
  EXPECT_NE(refusal_text("sm_103f", "sm_100a"), "");
  EXPECT_NE(refusal_text("sm_100", "sm_90a"), "");
}

TEST(Targets, AnInstructionIsRefusedWhereItsTargetLacksIt) {
  struct Row {
    std::string instruction, has_it, lacks_it;
  };
  for (const auto& [instruction, has_it, lacks_it] :
       std::vector<Row>{{"cp.async.wait_all", "sm_80", "sm_75"},
                        {"cp.async.bulk.commit_group", "sm_120", "sm_89"},
                        {"wgmma.fence.sync.aligned", "sm_90a", "sm_100a"},
                        {"setmaxnreg.inc.sync.aligned.u32 64", "sm_121a", "sm_120"},
                        {"tcgen05.fence::before_thread_sync", "sm_103f", "sm_120a"},
                        {"tcgen05.fence::before_thread_sync", "sm_100a", "sm_100"},
                        {"tcgen05.mma.cta_group::1.kind::i8 [r], d, d, r, 1", "sm_100a", "sm_103a"},
                        {"tcgen05.shift.cta_group::1.down [r]", "sm_103a", "sm_100f"},
                        {"redux.sync.min.f32 r, r, -1", "sm_100f", "sm_120a"},
                        {"max.f32 r, r, r, r", "sm_100", "sm_90a"},
                        {"ld.global.v4.b64 {d, _, _, _}, [d]", "sm_120", "sm_90a"},
                        {"mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32",
                         "sm_120f", "sm_100a"}}) {
    EXPECT_EQ(refusal_text(has_it, has_it, instruction), "");
    EXPECT_THAT(refusal_text(lacks_it, lacks_it, instruction),
                testing::HasSubstr(lacks_it + " has no `" + instruction.substr(0, 6)));
  }
  EXPECT_EQ(refusal_text("sm_75", "sm_75", "max.f32 r, r, r; ld.global.v2.b64 {d, _}, [d]"), "");
}

}  // namespace
}  // namespace tilefuzz::ptx
