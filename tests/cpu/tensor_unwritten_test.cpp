// When an unwritten cell, row or scale of a tcgen05 product counts.
#include "tensor_checks_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

TEST_F(TensorChecks, UnwrittenCellsCountOnceTheyReachTheOutput) {
  const std::string read = load() + wait_for_loads;
  EXPECT_EQ(verdict_on(read), "");
  EXPECT_EQ(verdict_on(read + output), "uninitialized-read tensor");
  EXPECT_THAT(finding().message, HasSubstr("column 0 of tensor memory"));
  EXPECT_EQ(verdict_on(read + store("%own+1", "%r0") + load("%own+1") + wait_for_loads + output),
            "uninitialized-read tensor");
  EXPECT_EQ(verdict_on(fill() + product("%base", "%a_tile", "%yes") + finish() + read + output),
            "uninitialized-read tensor");
  EXPECT_THAT(finding().cure, HasSubstr("enable-input-d"));
}

TEST_F(TensorChecks, AnUnwrittenCellIsNoPaddingBesideWrittenOnes) {
  const auto with = [&](int first_column) {
    return verdict_on(fill() + product() + finish() +
                      fmt::format("tcgen05.ld.sync.aligned.32x32b.x2.b32 {{%r0, %r1}}, [%own+{}];",
                                  first_column) +
                      wait_for_loads + "@%issuer st.global.v2.u32 [%a], {%r0, %r1};");
  };
  EXPECT_EQ(with(14), "");
  EXPECT_EQ(with(15), "uninitialized-read tensor");
}

TEST_F(TensorChecks, UnwrittenRowsAndColumnsOfAProductMayBeDiscarded) {
  const auto with = [&](const char* column, int threads) {
    return verdict_on(fill(4096, 512) + product() + finish() + load(column) + wait_for_loads +
                      fmt::format("setp.lt.u32 %p1, %t, {}; @%p1 ", threads) + output);
  };
  EXPECT_EQ(with("%own+7", 64), "");
  EXPECT_EQ(with("%own+7", 65), "uninitialized-read shared");
  EXPECT_EQ(with("%own+8", 64), "uninitialized-read shared");
}

TEST_F(TensorChecks, ZeroCancelsAnUnwrittenElementUnlessThatCouldBeANan) {
  const auto with = [&](const char* kind, std::uint32_t more) {
    return verdict_on(
        fill(8192, 128) +
        fmt::format(
            "@%issuer tcgen05.mma.cta_group::1.kind::{} [%base], %a_tile, %b_tile, {}, %no;", kind,
            shape(128, 8, more)) +
        finish() + load() + wait_for_loads + output);
  };
  EXPECT_EQ(with("i8", 2 << 4), "");
  EXPECT_EQ(with("f16", kIntoF32), "uninitialized-read shared");
}

TEST_F(TensorChecks, AnUnwrittenScaleReachesOnlyItsRow) {
  const auto with = [&](int threads) {
    const std::string scales = store("%own+64", "127") + store("%own+65", "127") +
                               store("%own+68", "127") + wait_for_stores;
    return verdict_on(
        scales + fill() +
        fmt::format(
            "@%issuer tcgen05.mma.cta_group::1.kind::mxf8f6f4.block_scale [%base], %a_tile, "
            "%b_tile, {}, [%base+64], [%base+68], %no;",
            shape(128, 8, 1 << 23)) +
        finish() + load() + wait_for_loads +
        fmt::format("setp.lt.u32 %p1, %t, {}; @%p1 ", threads) + output);
  };
  EXPECT_EQ(with(64), "");
  EXPECT_EQ(with(65), "uninitialized-read tensor");
  EXPECT_THAT(finding().message, HasSubstr("lane 64, column 66"));
}

}  // namespace
}  // namespace tilefuzz::cpu
