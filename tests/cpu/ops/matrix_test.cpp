// Matrix instructions against a plain triple loop, with fragments placed by the manual's formulas.
#include <bit>

#include "../kernel_fixture.hpp"
#include "cpu/ops/float_formats.hpp"

namespace tilefuzz::cpu {
namespace {

class Matrices : public KernelTest {
 protected:
  static constexpr std::uint32_t kDepth = 16;

  // Rows of kDepth f16: A first, and the columns of B from row 64.
  static float element(std::uint32_t row, std::uint32_t k) {
    return static_cast<float>((row * 37 + k * k * 11 + row * k) % 13) - 6;
  }

  static float product(std::uint32_t row, std::uint32_t column) {
    float sum = 0;
    for (std::uint32_t k = 0; k < kDepth; ++k) sum += element(row, k) * element(64 + column, k);
    return sum;
  }

  // What register `index` of an f32 accumulator holds in each thread.
  Words accumulator(std::uint32_t index, float scale = 1) const {
    return table(config.block[0], [=](std::uint32_t thread) {
      const std::uint32_t row = thread / 32 * 16 + thread % 32 / 4 + index / 2 * 8;
      return std::bit_cast<std::uint32_t>(scale * product(row, thread % 4 * 2 + index % 2) + 0.0F);
    });
  }

  // Runs `body` with the rows in shared memory, at the address in %r7.
  Words with_tile(const std::string& body) {
    const Words pairs = table(72 * kDepth / 2, [](std::uint32_t i) {
      const auto half = [](std::uint32_t at) {
        return ops::nearest_f16(element(at / kDepth, at % kDepth));
      };
      return half(2 * i) | half(2 * i + 1) << 16;
    });
    return results(R"(
      .shared .align 256 .b32 tile[576]; mov.u32 %r7, tile; mov.u32 %r5, %t; mov.u32 %r4, %ntid.x;
      fill: mad.wide.u32 %d0, %r5, 4, %b; ld.global.u32 %r0, [%d0];
      mad.lo.u32 %r6, %r5, 4, %r7; st.shared.u32 [%r6], %r0;
      add.u32 %r5, %r5, %r4; setp.lt.u32 %p0, %r5, 576; @%p0 bra fill;
      fence.proxy.async; bar.sync 0;)" +
                       body,
                   holding(pairs));
  }
};

constexpr const char* kLoadFragments = R"(
  .reg .b32 a<4>, b<2>, d<4>;
  mov.b32 d0, 0; mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0;
  and.b32 %r1, %t, 15; mad.lo.u32 %r1, %r1, 32, %r7; and.b32 %r2, %t, 16; add.u32 %r1, %r1, %r2;
  ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [%r1];
  and.b32 %r1, %t, 7; mad.lo.u32 %r1, %r1, 32, %r7; and.b32 %r2, %t, 8; mad.lo.u32 %r1, %r2, 2, %r1;
  ldmatrix.sync.aligned.m8n8.x2.shared.b16 {b0, b1}, [%r1+2048];
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
      {d0, d1, d2, d3}, {a0, a1, a2, a3}, {b0, b1}, {d0, d1, d2, d3};)";

TEST_F(Matrices, MmaMultipliesWhatLdmatrixLoads) {
  for (std::uint32_t i = 0; i < 4; ++i) {
    EXPECT_EQ(with_tile(kLoadFragments + ("mov.b32 %r0, d" + std::to_string(i) + ";")),
              accumulator(i));
  }
}

TEST_F(Matrices, MmaReadsAllOfItsAccumulatorBeforeItWrites) {
  EXPECT_EQ(with_tile(std::string(kLoadFragments) + R"(
    mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
        {d3, d2, d1, d0}, {a0, a1, a2, a3}, {b0, b1}, {d0, d1, d2, d3};
    mov.b32 %r0, d0;)"),
            accumulator(3, 2));
}

TEST_F(Matrices, EachWarpOfAGroupComputesItsOwnRows) {
  config.block = {128, 1, 1};
  // A's rows are the warp's own of the tile; only B has to be laid out for a descriptor, so its two
  // halves along K are copied to the start of the tile as core matrices.
  EXPECT_EQ(with_tile(R"(
    .reg .b32 a<4>, d<4>;
    and.b32 %r1, %t, 15; shr.u32 %r2, %t, 5; mad.lo.u32 %r1, %r2, 16, %r1;
    mad.lo.u32 %r1, %r1, 32, %r7; and.b32 %r2, %t, 16; add.u32 %r1, %r1, %r2;
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [%r1];
    bar.sync 0; setp.lt.u32 %p0, %t, 16;
    mad.lo.u32 %r1, %t, 16, %r7; @%p0 ld.shared.v4.b32 {d0, d1, d2, d3}, [%r1+2048];
    shr.u32 %r1, %t, 1; mad.lo.u32 %r1, %r1, 16, %r7; and.b32 %r2, %t, 1; mad.lo.u32 %r1, %r2, 128, %r1;
    @%p0 st.shared.v4.b32 [%r1], {d0, d1, d2, d3};
    fence.proxy.async; bar.sync 0;
    shr.u32 %r1, %r7, 4; or.b32 %r1, %r1, 0x80000; cvt.u64.u32 %d1, %r1;
    wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, {a0, a1, a2, a3}, %d1, 0, -1, 1, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
    mov.b32 %r0, d2;)"),
            accumulator(2, -1));
}

}  // namespace
}  // namespace tilefuzz::cpu
