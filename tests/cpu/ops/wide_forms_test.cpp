// The scalar forms that sm_100 adds: pairs of floats, mixed precision, three inputs and 256 bits.
#include "../kernel_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class WideForms : public KernelTest {
 protected:
  WideForms() { declarations = ".shared .align 16 .b8 unwritten[64];"; }

  std::uint32_t result_of(const std::string& body) { return results(body).at(0); }

  // %r1 starts unwritten.
  std::string verdict_on_output(const std::string& body) {
    return verdict(".reg .b16 h; .reg .b8 e; ld.shared.b32 %r1, [unwritten];" + body +
                       "st.global.b32 [%mine], %r0;",
                   {allocate(128)});
  }
};

TEST_F(WideForms, ComputeEachFloatOfAPair) {
  const std::string pairs = "mov.b64 %d0, {1.0, 2.0}; mov.b64 %d1, {3.0, 5.0};";
  const auto both = [&](const std::string& instruction) {
    const auto part = [&](const char* parts) {
      return std::bit_cast<float>(result_of(pairs + instruction + "mov.b64 " + parts + ", %d2;"));
    };
    return std::pair(part("{%r0, _}"), part("{_, %r0}"));
  };
  EXPECT_EQ(both("add.f32x2 %d2, %d0, %d1;"), std::pair(4.0F, 7.0F));
  EXPECT_EQ(both("sub.ftz.f32x2 %d2, %d0, %d1;"), std::pair(-2.0F, -3.0F));
  EXPECT_EQ(both("mul.rn.f32x2 %d2, %d0, %d1;"), std::pair(3.0F, 10.0F));
  EXPECT_EQ(both("fma.rn.f32x2 %d2, %d0, %d1, %d1;"), std::pair(6.0F, 15.0F));
  EXPECT_EQ(both("mov.b64 %d1, {1, 1}; add.rp.f32x2 %d2, %d0, %d1;"),
            std::pair(0x1.000002p0F, 0x1.000002p1F));
  EXPECT_EQ(both("mov.b64 %d1, {1, 1}; add.rp.ftz.f32x2 %d2, %d0, %d1;"), std::pair(1.0F, 2.0F));
}

TEST_F(WideForms, WidenHalvesBeforeTheyCompute) {
  const std::string h = ".reg .b16 h; mov.b16 h, 0x3c01;";
  EXPECT_EQ(result_of(h + "add.f32.f16 %r0, h, 1.0;"), 0x40001000);
  EXPECT_EQ(result_of(h + "sub.sat.f32.bf16 %r0, h, 1.0;"), 0);
  // (1 + 2^-10)^2 has more bits than an f16.
  EXPECT_EQ(result_of(h + "fma.rn.f32.f16 %r0, h, h, 0.0;"), 0x3f804008);
  EXPECT_EQ(result_of(h + "add.rp.f32.f16 %r0, h, 1e-30;"), 0x3f802001);
}

TEST_F(WideForms, ChooseAmongThreeInputs) {
  EXPECT_EQ(result_of("max.f32 %r0, 1.0, -4.0, 2.0;"), 0x40000000);
  EXPECT_EQ(result_of("max.abs.f32 %r0, 1.0, -4.0, 2.0;"), 0x40800000);
  EXPECT_EQ(result_of("min.f32 %r0, 0f7FC00000, 0.0, 0f80000000;"), 0x80000000);
  EXPECT_EQ(result_of("min.NaN.f32 %r0, 1.0, 2.0, 0f7FC00000;"), 0x7fffffff);
  EXPECT_EQ(result_of("max.ftz.f32 %r0, -1.0, -2.0, 0f00000001;"), 0);
}

TEST_F(WideForms, ReduceFloatsAcrossLanes) {
  // From -30 to 1, with a NaN in lane 0 in place of the -30.
  const std::string values = R"(
    sub.s32 %r1, %t, 30; cvt.rn.f32.s32 %r1, %r1; setp.eq.u32 %p0, %t, 0; @%p0 mov.b32 %r1, -1;)";
  EXPECT_THAT(results(values + "redux.sync.max.f32 %r0, %r1, -1;"), Each(0x3f800000U));
  EXPECT_THAT(results(values + "redux.sync.min.f32 %r0, %r1, -1;"), Each(0xc1e80000U));
  EXPECT_THAT(results(values + "redux.sync.max.abs.f32 %r0, %r1, -1;"), Each(0x41e80000U));
  EXPECT_THAT(results(values + "redux.sync.min.NaN.f32 %r0, %r1, -1;"), Each(0x7fffffffU));
}

TEST_F(WideForms, Move256BitsThatAreAlignedAndGlobal) {
  config.block = {1, 1, 1};
  const std::uint64_t words = holding(counting(16));
  const std::string load = "ld.global.v8.b32 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, ";
  run_clean(load + "[%a]; st.global.v8.b32 [%a+32], {%r7, %r6, %r5, %r4, %r3, %r2, %r1, %r0};",
            {words});
  EXPECT_THAT(words_at(words + 32, 8), ElementsAre(7, 6, 5, 4, 3, 2, 1, 0));
  EXPECT_EQ(verdict(load + "[%a+16];", {words}), "misaligned global");
  EXPECT_EQ(verdict(load + "[%a];", {allocate(28)}), "out-of-bounds global");
  EXPECT_NE(verdict("cvta.shared.u64 %d0, unwritten; st.v4.b64 [%d0], {%a, %a, %a, %a};"), "");
}

TEST_F(WideForms, TouchNothingForTheSinksAtEitherEndOfAVector) {
  config.block = {1, 1, 1};
  const std::uint64_t words = holding(counting(6));
  run_clean(R"(ld.global.v4.b64 {%d0, %d1, _, _}, [%a];
               st.global.v4.b64 [%a], {_, %d0, %d1, _};)",
            {words});
  EXPECT_THAT(words_at(words, 6), ElementsAre(0, 1, 0, 1, 2, 3));
  EXPECT_EQ(verdict("st.global.v4.b64 [%a], {_, _, %a, %a};", {words}), "out-of-bounds global");
  EXPECT_EQ(run("st.global.v4.b64 [%a], {%a, _, %a, _};", {words}), LaunchStatus::Unchecked);
}

TEST_F(WideForms, Move128BitsInOneRegister) {
  config.block = {1, 1, 1};
  const std::uint64_t words = holding(counting(8));
  run_clean(R"(.reg .b128 q; ld.global.b128 q, [%a]; st.shared.b128 [unwritten], q;
               ld.shared.b128 q, [unwritten]; st.global.b128 [%a+16], q;)",
            {words});
  EXPECT_EQ(words_at(words + 16, 4), counting(4));
}

TEST_F(WideForms, ABulkStoreWritesItsZerosAndNoMore) {
  config.block = {1, 1, 1};
  const std::string zero = "st.bulk.weak.shared::cta [unwritten+8], 16, 0;";
  EXPECT_EQ(result_of(zero + "ld.shared.b32 %r0, [unwritten+20];"), 0);
  EXPECT_EQ(verdict_on_output(zero + "ld.shared.b32 %r0, [unwritten+24];"),
            "uninitialized-read shared");
  EXPECT_EQ(verdict("st.bulk.shared::cta [unwritten+8], 64, 0;"), "out-of-bounds shared");
}

TEST_F(WideForms, AnUnwrittenPartTaintsOnlyItsOwnResult) {
  // Each leaves what came of %r1 in %r2, and what came of a number in %r3.
  for (const std::string body :
       {"mov.b64 %d0, {%r1, 1.0}; fma.rn.f32x2 %d0, %d0, %d0, %d0; mov.b64 {%r2, %r3}, %d0;",
        "cvt.rn.satfinite.e2m1x2.f32 e, 1.0, %r1; cvt.rn.f16x2.e2m1x2 %r2, e;"
        "shr.u32 %r3, %r2, 16; and.b32 %r2, %r2, 0xffff;",
        "cvt.rn.satfinite.e3m2x2.f32 h, 1.0, %r1; cvt.u32.u8 %r2, h;"
        "cvt.u32.u16 %r3, h; shr.u32 %r3, %r3, 8;",
        "cvt.rp.ue8m0x2.f32 h, 1.0, %r1; cvt.rn.bf16x2.ue8m0x2 %r2, h;"
        "shr.u32 %r3, %r2, 16; and.b32 %r2, %r2, 0xffff;",
        "cvt.rs.satfinite.e4m3x4.f32 %r2, {1.0, 1.0, 1.0, %r1}, %t;"
        "shr.u32 %r3, %r2, 8; and.b32 %r2, %r2, 0xff;",
        "max.f32 %r2, 1.0, 2.0, %r1; max.f32 %r3, 1.0, 2.0, 3.0;"}) {
    EXPECT_EQ(verdict_on_output(body + "mov.b32 %r0, %r2;"), "uninitialized-read shared") << body;
    EXPECT_EQ(verdict_on_output(body + "mov.b32 %r0, %r3;"), "") << body;
  }
}

}  // namespace
}  // namespace tilefuzz::cpu
