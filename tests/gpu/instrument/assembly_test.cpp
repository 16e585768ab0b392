// ptxas must accept whatever the passes write, and the same input must give the same text.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "guarded_kernel.hpp"
#include "support/files.hpp"

namespace tilefuzz::gpu {
namespace {

constexpr const char* kDeclarations = R"(
  .shared .align 128 .b8 tile[512]; .shared .align 8 .b64 bar; .extern .shared .align 16 .b8 window[];
  .const .align 4 .b8 weights[16]; .global .align 1 .b8 label[2] = {66, 0};
  .func callee(.param .align 4 .b8 pair[8]) {
    .reg .b64 %d0; .reg .b32 %r0; .shared .align 4 .b8 own[4];
    mov.b64 %d0, pair; cvta.local.u64 %d0, %d0; ld.u32 %r0, [%d0+8]; st.shared.u32 [own+4], %r0;
    trap;
  })";

constexpr const char* kOnEveryArch = R"(
  .reg .b8 %byte; .reg .b16 %half; .local .align 4 .b8 frame[8];
  ld.global.u8 %byte, [%a]; ld.global.u16 %half, [%a]; ld.local.u32 %r0, [16];
  ld.const.u32 %r0, [weights+16]; st.local.u32 [frame+8], %t; ld.shared.u32 %r0, [window];
  cvta.shared.u64 %d1, tile; setp.eq.u32 %p0, %t, 0; selp.b64 %d0, %a, %d1, %p0;
  again: atom.add.u32 %r1, [%d0], 1; setp.lt.u32 %p1, %r1, 9; nanosleep.u32 1; @%p1 bra again;
  ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r0];
  wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7}, [%a];
  cvta.global.u64 %d2, label;
  { .reg .b64 tilefuzz_bounded_base, tilefuzz_bounded_size, tilefuzz_bounded_name;
    mov.b64 tilefuzz_bounded_name, %d2; mov.b64 tilefuzz_bounded_size, 64;
    mov.b64 tilefuzz_bounded_base, %d1; mov.b64 %d3, tilefuzz_bounded_base; }
  cvta.to.shared.u64 %d3, %d3; st.shared.u32 [%d3], %r0;
  { .param .align 4 .b8 pair[8]; st.param.b32 [pair], %t; call callee, (pair); })";

constexpr const char* kOnHopper = R"(
  .reg .b128 %wide; ld.global.b128 %wide, [%a]; mov.u32 %r0, tile;
  cp.async.ca.shared.global [%r0], [%a], 4; cp.async.ca.shared.global [%r0], [%a], 8, %r1;
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
      [%r0], [%a], %r1, [bar], %half;
  cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
      [%r0], [%b, {%t, 0}], [bar];
  st.async.weak.mbarrier::complete_tx::bytes.u32 [%d0], %t, [%c]; prefetch.tensormap [%b];
  wait: mbarrier.try_wait.parity.shared.b64 %p1, [%r0], 0; @!%p1 bra wait;
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r2, %r3, %r4, %r5}, %b, %c, 0, 1, 1, 0, 0;)";

constexpr const char* kOnEveryBlackwell = R"(
  mov.u32 %r0, tile;
  ld.global.v8.b32 {%r1, _, %r2, %r3, %r4, %r5, %r6, %r7}, [%a];
  st.global.v4.b64 [%a], {%a, %b, %c, %d0}; st.bulk.weak.shared::cta [%r0], %c, 0;
  ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%r1, %r2}, [%r0];
  stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%r0], {%r1};
  cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%r0], [%b, {%t, 0}], [%r1];
  clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [%r0], [%r1];
  clusterlaunchcontrol.try_cancel.async.mbarrier::complete_tx::bytes.multicast::cluster::all.b128
      [%a], [%b];)";

constexpr const char* kWithTensorMemory = R"(
  tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32 [%r0], 32;
  tcgen05.alloc.cta_group::2.sync.aligned.b32 [%a], 32;
  cp.async.bulk.tensor.2d.cta_group::2.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
      [%r0], [%b, {%t, 0}], [%r1], %half;
  cp.async.bulk.tensor.2d.shared::cluster.global.tile::gather4.mbarrier::complete_tx::bytes
      [%r0], [%b, {0, 1, 2, 3, 4}], [%r1];
  tcgen05.cp.cta_group::2.128x256b [%r2], %b;
  @%p0 tcgen05.mma.cta_group::2.kind::f16 [%r2], %b, %c, %r3, %p1;
  @%p0 tcgen05.commit.cta_group::2.mbarrier::arrive::one.b64 [%c];
  tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%r1], %half;
  tcgen05.ld.sync.aligned.32x32b.x2.b32 {%r4, %r5}, [%r2]; ld.global.u32 %r6, [%a];
  tcgen05.wait::ld.sync.aligned; st.global.v2.b32 [%a], {%r4, %r5};
  tcgen05.dealloc.cta_group::2.sync.aligned.b32 %r2, 32;)";

std::string guarded_text(const std::string& body, const std::string& target, bool coverage) {
  const std::string text = kernel_text(kDeclarations, body, target);
  return ptx::print(guard_module(ptx::parse(text), {.coverage = coverage}).module);
}

// The cubin, or nothing if ptxas refuses the text.
std::string assembled(const std::string& text, const std::string& arch, int level = 0,
                      const std::string& more_words = "") {
  const std::string path = fmt::format("{}assembly_{}.cubin", testing::TempDir(), getpid());
  const std::string command =
      fmt::format("'{}' -O{} -arch {} -o '{}' - {}", TILEFUZZ_PTXAS, level, arch, path, more_words);
  std::FILE* input = popen(command.c_str(), "w");  // NOLINT(bugprone-command-processor)
  if (input == nullptr) return {};
  std::fputs(text.c_str(), input);
  if (pclose(input) != 0) return {};
  std::string cubin = read_file(path);
  std::filesystem::remove(path);
  return cubin;
}

bool assembles(const std::string& text, const std::string& arch) {
  return !assembled(text, arch).empty();
}

bool yields(const std::string& body, int level) {
  constexpr std::string_view kYield("\x46\x79\0\0\0\0\0\0", 8);
  const std::string cubin = assembled(guarded_text(body, "sm_90a", true), "sm_90a", level);
  EXPECT_FALSE(cubin.empty());
  return cubin.find(kYield) != std::string::npos;
}

// runtime/shared_words.cuh says what a YIELD does to a correct kernel.
TEST(Assembly, GuardsNeverMakeAWarpYield) {
  const std::string loop =
      "again: ld.global.u32 %r0, [%mine]; add.u64 %mine, %mine, 4;"
      "setp.ne.u32 %p0, %r0, 0; @%p0 bra again; bar.sync 1, 64; trap;";
  EXPECT_FALSE(yields(loop, 0));
  EXPECT_FALSE(yields(loop, 3));
  EXPECT_TRUE(
      yields("spin: ld.volatile.u32 %r0, [%a]; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;", 0));
}

TEST(Assembly, TheRuntimeHasNoStrongRead) {
  const std::string text = guarded_text(std::string(kOnEveryArch) + kOnHopper, "sm_90a", true);
  const ptx::Module module = ptx::parse(text);
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel) continue;
    for (const ptx::Statement& statement : function.body) {
      const auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction == nullptr) continue;
      EXPECT_THAT(instruction->spelling,
                  testing::Not(testing::ContainsRegex("^atom|^ld.*(volatile|relaxed|acquire)")));
    }
  }
}

TEST(Assembly, PtxasAcceptsGuardsWithoutClusters) {
  EXPECT_TRUE(assembles(guarded_text(kOnEveryArch, "sm_75", false), "sm_75"));
}

TEST(Assembly, PtxasAcceptsGuardsOnHopper) {
  const std::string body = std::string(kOnEveryArch) + kOnHopper;
  EXPECT_TRUE(assembles(guarded_text(body, "sm_90a", false), "sm_90a"));
  EXPECT_TRUE(assembles(guarded_text(body, "sm_90a", true), "sm_90a"));
}

TEST(Assembly, PtxasAcceptsGuardsOnBlackwell) {
  for (const std::string arch : {"sm_100a", "sm_103a", "sm_120a"}) {
    const std::string body = std::string(kOnEveryArch) + kOnEveryBlackwell +
                             (arch == "sm_120a" ? "" : kWithTensorMemory);
    for (const bool coverage : {false, true})
      EXPECT_TRUE(assembles(guarded_text(body, arch, coverage), arch)) << arch;
  }
}

TEST(Assembly, AKernelHasRoomForItsWidestLoadFromTensorMemory) {
  std::string values = "%v0";
  for (int i = 1; i < 128; ++i) values += fmt::format(", %v{}", i);
  const std::string body = fmt::format(R"(.reg .b32 %v<128>;
      tcgen05.ld.sync.aligned.32x32b.x128.b32 {{{0}}}, [%t]; tcgen05.wait::ld.sync.aligned;
      st.global.u32 [%a], %v1; tcgen05.st.sync.aligned.32x32b.x128.b32 [%v0], {{{0}}};)",
                                       values);
  const ptx::Module module = ptx::parse(kernel_text("", body, "sm_100a"));
  EXPECT_FALSE(assembled(ptx::print(guard_module(module, {}).module), "sm_100a", 3).empty());
}

TEST(Assembly, GuardsLeaveProductsOverlapping) {
  const std::string body = R"(
    mov.u32 %r0, tile; shr.u32 %r0, %r0, 4; cvt.u64.u32 %d0, %r0; add.u64 %d1, %d0, 2;
    ld.global.v4.b32 {%r2, %r3, %r4, %r5}, [%a]; ld.global.u32 %r1, [%b];
    again: wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r2, %r3, %r4, %r5}, %d0, %d0, 1, 1, 1, 0, 0;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r2, %r3, %r4, %r5}, %d1, %d1, 1, 1, 1, 0, 0;
    wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;
    sub.u32 %r1, %r1, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra again;
    wgmma.wait_group.sync.aligned 0; st.global.v4.b32 [%a], {%r2, %r3, %r4, %r5};)";
  const auto remarks_with = [&](bool standard_calls) {
    const ptx::Module module = ptx::parse(kernel_text(kDeclarations, body, "sm_90a"));
    const std::string text =
        ptx::print(guard_module(module, {.standard_calls = standard_calls}).module);
    const std::string log = fmt::format("{}assembly_{}.log", testing::TempDir(), getpid());
    EXPECT_FALSE(assembled(text, "sm_90a", 3, fmt::format(">'{}' 2>&1", log)).empty());
    std::string remarks = read_file(log);
    std::filesystem::remove(log);
    return remarks;
  };
  EXPECT_THAT(remarks_with(false), testing::Not(HasSubstr("serialized")));
  EXPECT_THAT(remarks_with(true), HasSubstr("serialized"));
}

TEST(Assembly, ALightKernelHasRoomForItsProduct) {
  const std::string body = R"(.reg .f64 %x<7>; ld.global.f64 %x0, [%a];
      mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64
          {%x1, %x2, %x3, %x4}, {%x0, %x0}, {%x0}, {%x0, %x0, %x0, %x0};
      st.global.v2.f64 [%b], {%x1, %x4};)";
  const ptx::Module module = guard_module(ptx::parse(kernel_text("", body, "sm_90a")), {}).module;
  EXPECT_THAT(module.function("k")->directives, ElementsAre(ptx::Directive{"maxntid", {1024}}));
  EXPECT_FALSE(assembled(ptx::print(module), "sm_90a", 3).empty());
}

TEST(Assembly, TheSameInputGivesTheSameText) {
  EXPECT_EQ(guarded_text(kOnEveryArch, "sm_90a", true), guarded_text(kOnEveryArch, "sm_90a", true));
}

TEST(Assembly, OnlyALightKernelIsHeldToFullOccupancy) {
  const auto directives_with = [](int values) {
    std::string loads = ".reg .b64 %v<99>;";
    std::string stores;
    for (int i = 0; i < values; ++i) {
      loads += fmt::format("ld.global.u64 %v{}, [%a];", i);
      stores += fmt::format("st.global.u64 [%b], %v{};", i);
    }
    const ptx::Module module = ptx::parse(kernel_text("", loads + stores));
    return guard_module(module, {}).module.function("k")->directives;
  };
  EXPECT_THAT(directives_with(4), ElementsAre(ptx::Directive{"maxnreg", {32}}));
  EXPECT_THAT(directives_with(16), ElementsAre(ptx::Directive{"maxntid", {1024}}));
}

TEST(Assembly, OnlyTheRuntimeFunctionsInUseAreLinked) {
  const ptx::Module module =
      guard_module(ptx::parse(kernel_text("", "st.global.u32 [%a], 1;")), {}).module;
  EXPECT_NE(module.function("tilefuzz_check_bytes"), nullptr);
  EXPECT_EQ(module.function("tilefuzz_check_map"), nullptr);
}

}  // namespace
}  // namespace tilefuzz::gpu
