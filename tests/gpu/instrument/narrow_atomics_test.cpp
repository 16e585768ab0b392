// Atomics on the word around a narrower element get one verdict from both devices.
#include "guarded_kernel.hpp"

namespace tilefuzz::gpu {
namespace {

class NarrowAtomics : public GuardedKernel {
 protected:
  // `body` finds the address of byte `index` of a buffer of five in %d0.
  std::string verdict_at(std::uint64_t index, const std::string& body) {
    config.block = {1, 1, 1};
    const Arguments arguments = {allocate({.bounds = {.size_bytes = 5}}), index};
    hardware.memory().adopt({.bounds = {arguments[0], 8}});
    const std::string text = "add.u64 %d0, %a, %b;" + body;
    const std::string verdict = verdict_of(run_guarded(text, arguments));
    EXPECT_EQ(verdict_of(run_plain(text, arguments)), verdict);
    return verdict;
  }
};

constexpr const char* kLoadAndSwap = "ld.u32 %r0, [%d1]; atom.cas.b32 %r1, [%d1], %r0, 1;";

TEST_F(NarrowAtomics, OnlyTheElementMustBeInside) {
  for (const std::string rounding :
       {"and.b64 %d1, %d0, -4;", "and.b64 %d2, %d0, 3; sub.s64 %d1, %d0, %d2;"}) {
    EXPECT_EQ(verdict_at(4, rounding + kLoadAndSwap), "");
    EXPECT_EQ(verdict_at(5, rounding + kLoadAndSwap), "out-of-bounds global");
  }
  EXPECT_EQ(verdict_at(4, ".reg .b16 %h; and.b64 %d0, %d0, -2; ld.acquire.gpu.b16 %h, [%d0];"), "");
}

TEST_F(NarrowAtomics, OtherWordsMustBeInsideInFull) {
  EXPECT_EQ(verdict_at(4, "atom.cas.b32 %r1, [%d0], 0, 1;"), "out-of-bounds global");
  EXPECT_EQ(verdict_at(4, "and.b64 %d1, %d0, -4; ld.u32 %r0, [%d1];"), "out-of-bounds global");
  EXPECT_EQ(verdict_at(4, "and.b64 %d1, %d0, -4; st.u32 [%d1], 0;"), "out-of-bounds global");
}

TEST_F(NarrowAtomics, ACalleeCanOnlyJudgeWhereTheWordStarts) {
  declarations = R"(.func swap(.param .b64 word) {
    .reg .b64 %d0; .reg .b32 %r0; ld.param.b64 %d0, [word]; atom.cas.b32 %r0, [%d0], 0, 1; ret; })";
  EXPECT_EQ(verdict_at(4, "call swap, (%d0);"), "");
  EXPECT_EQ(verdict_at(8, "call swap, (%d0);"), "out-of-bounds global");
}

}  // namespace
}  // namespace tilefuzz::gpu
