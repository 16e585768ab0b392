// One test passes a whole run of accesses, and must pass none that the runtime would refuse.
#include <fmt/core.h>

#include "guarded_kernel.hpp"

namespace tilefuzz::gpu {
namespace {

class Runs : public GuardedKernel {
 protected:
  // The line of the first finding on both devices, or 0.
  int faulty_line(const std::string& body, const Arguments& arguments = {}) {
    const auto line_of = [](const std::vector<Finding>& findings) {
      return findings.empty() ? 0 : findings[0].stack.at(0).line;
    };
    const int line = line_of(run_guarded(body, arguments));
    EXPECT_EQ(line_of(run_plain(body, arguments)), line) << body;
    return line;
  }
};

TEST_F(Runs, TheAccessAtFaultIsFoundWhereverItStands) {
  config.block = {1, 1, 1};
  const auto stores_at = [&](int first, int second, int third) {
    return faulty_line(fmt::format(R"(.loc 1 1 0
      st.global.u32 [%a+{}], 1;
      .loc 1 2 0
      add.s64 %d0, %a, {}; st.global.u32 [%d0], 2;
      .loc 1 3 0
      add.s64 %d0, %d0, {}; st.global.u32 [%d0], 3;)",
                                   first, second, third - second),
                       {allocate(16)});
  };
  EXPECT_EQ(stores_at(0, 12, 4), 0);
  EXPECT_EQ(stores_at(16, 0, 4), 1);
  EXPECT_EQ(stores_at(0, -4, 12), 2);
  EXPECT_EQ(stores_at(0, 6, 12), 2);
  EXPECT_EQ(stores_at(0, 12, 16), 3);
}

TEST_F(Runs, AnAddressThatTheRunLoadsIsTestedAfterItsLoad) {
  config.block = {1, 1, 1};
  const char* body = R"(mov.u32 %r0, 0; ld.global.u32 %r0, [%b]; mad.wide.u32 %d0, %r0, 4, %a;
                        .loc 1 2 0
                        st.global.u32 [%d0], 1;)";
  EXPECT_EQ(faulty_line(body, {allocate(16), holding({3})}), 0);
  EXPECT_EQ(faulty_line(body, {allocate(16), holding({4})}), 2);
}

TEST_F(Runs, APredicateCountsAsItStandsAtItsAccess) {
  const char* body = R"(setp.lt.u32 %p0, %t, 4; @%p0 st.global.u32 [%mine], 1;
                        cvt.u32.u64 %r0, %b; setp.ge.u32 %p0, %t, %r0;
                        .loc 1 2 0
                        @!%p0 st.global.u32 [%mine], 2;)";
  EXPECT_EQ(faulty_line(body, {allocate(16), 4}), 0);
  EXPECT_EQ(faulty_line(body, {allocate(16), 5}), 2);
}

TEST_F(Runs, ADescriptorIsJudgedToItsLastByteInEveryLayout) {
  config.block = {128, 1, 1};
  constexpr std::uint64_t kOffsets = std::uint64_t{128} << 32 | std::uint64_t{72} << 16;
  for (const std::uint64_t swizzle : {0, 1, 2, 3}) {
    for (const bool transposed : {false, true}) {
      const std::uint64_t layout = swizzle << 62 | kOffsets;
      const std::uint32_t end = ptx::operand_range(layout, {32, 2, transposed}).end;
      const std::string body = fmt::format(
          R"(.reg .f32 %f<16>; mov.u32 %r0, tile; shr.u32 %r0, %r0, 4; cvt.u64.u32 %d0, %r0;
             or.b64 %d0, %d0, {}; wgmma.fence.sync.aligned;
             wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16
                 {{%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7, %f8, %f9, %f10, %f11, %f12, %f13, %f14, %f15}},
                 {{%t, %t, %t, %t}}, %d0, 0, 1, 1, {};
             wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;)",
          static_cast<std::int64_t>(layout), transposed ? 1 : 0);
      for (const std::uint32_t size_bytes : {end, end - 1}) {
        declarations = fmt::format(".shared .align 1024 .b8 tile[{}];", size_bytes);
        EXPECT_EQ(faulty_line(body), size_bytes == end ? 0 : 1);
      }
    }
  }
}

TEST_F(Runs, OfSeveralProductsTheOneAtFaultIsFound) {
  config.block = {128, 1, 1};
  declarations = ".shared .align 1024 .b8 before[1024]; .shared .align 1024 .b8 tile[1024];";
  // Eight rows of two chunks, which lie 128 bytes apart: 256 bytes.
  constexpr std::int64_t kLayout = 8 << 16;
  const auto products_at = [&](std::initializer_list<std::int64_t> changes) {
    std::string body = fmt::format(
        R"(.reg .f32 %f<4>; st.shared.u32 [before], 0; mov.u32 %r0, tile; shr.u32 %r0, %r0, 4;
           cvt.u64.u32 %d0, %r0; or.b64 %d0, %d0, {}; wgmma.fence.sync.aligned;)",
        kLayout);
    int line = 0;
    for (const std::int64_t change : changes) {
      body += fmt::format(R"(
        .loc 1 {} 0
        add.s64 %d0, %d0, {}; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16
            {{%f0, %f1, %f2, %f3}}, {{%t, %t, %t, %t}}, %d0, 0, 1, 1, 0;)",
                          ++line, change);
    }
    return faulty_line(body + "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  };
  EXPECT_EQ(products_at({0, 48, -32}), 0);
  EXPECT_EQ(products_at({0, 48, 1}), 3);
  EXPECT_EQ(products_at({16, -17, 1}), 2);
  EXPECT_EQ(products_at({49, -1, -1}), 1);
  // Another layout, whose second chunks lie further on.
  EXPECT_EQ(products_at({0, 48 << 16, 0}), 0);
  EXPECT_EQ(products_at({0, 49 << 16, 0}), 2);
}

}  // namespace
}  // namespace tilefuzz::gpu
