// The rules of tensor memory, each from both sides.
#include "tensor_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

class TensorChecks : public TensorTest {
 protected:
  std::string verdict_on(const std::string& body) { return whole_verdict(within_allocation(body)); }
  std::string whole_verdict(const std::string& body) {
    return verdict(body, {allocate(4 * volume(config.block))});
  }

  static std::string load(const std::string& address = "%own", const char* result = "%r0") {
    return fmt::format("tcgen05.ld.sync.aligned.32x32b.x1.b32 {{{}}}, [{}];", result, address);
  }
  static std::string store(const std::string& address = "%own", const char* value = "%t") {
    return fmt::format("tcgen05.st.sync.aligned.32x32b.x1.b32 [{}], {{{}}};", address, value);
  }

  // Zeroes the first bytes of A's tile, and the first bytes of B's.
  static std::string fill(std::uint32_t a_bytes = 8192, std::uint32_t b_bytes = 1024,
                          const char* fence = "fence.proxy.async;") {
    const auto zero = [](std::uint32_t first, std::uint32_t size_bytes) {
      return fmt::format(R"({{
        mul.lo.u32 %i, %t, 16; next: setp.lt.u32 %more, %i, {1}; @!%more bra end;
        mov.u32 %r7, tiles; add.u32 %r7, %r7, %i; st.shared.v4.u32 [%r7+{0}], {{0, 0, 0, 0}};
        add.u32 %i, %i, 2048; bra next; end: }})",
                         first, size_bytes);
    };
    return zero(0, a_bytes) + zero(kTileOfB, b_bytes) + fence + kSync;
  }

  std::string product(const char* d = "%base", const char* a = "%a_tile",
                      const char* accumulates = "%no", std::uint32_t n = 16) const {
    return fmt::format("@%issuer tcgen05.mma.cta_group::{}.kind::f16 [{}], {}, %b_tile, {}, {};",
                       blocks, d, a, shape(128 * blocks, n, kIntoF32), accumulates);
  }
  std::string finish(int parity = 0) const { return commit() + wait_at("done", parity); }

  const std::string wait_for_loads = "tcgen05.wait::ld.sync.aligned;";
  const std::string wait_for_stores = "tcgen05.wait::st.sync.aligned;";
  const std::string output = "st.global.u32 [%mine], %r0;";
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [released];";
};

TEST_F(TensorChecks, ColumnsMustBeAllocated) {
  EXPECT_EQ(verdict_on(store("%own+127") + wait_for_stores), "");
  EXPECT_EQ(verdict_on(store("%own+128")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message,
              HasSubstr("column 128, but the block has allocated only columns 0-127"));
  const TensorPicture picture = finding().tensor_memory.value_or(TensorPicture{});
  EXPECT_EQ(picture.allocated.at(0).columns, 128);
  EXPECT_EQ(picture.at_fault.at(0).first_column, 128);
  EXPECT_EQ(verdict_on(load("%own+512")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("has only 512 columns"));
  EXPECT_EQ(verdict_on("sub.u32 %r1, %own, 1;" + load("%r1")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("1 column before column 0"));
  EXPECT_EQ(verdict_on(fill() + product("%base+120") + finish()), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("columns 128-135"));
}

TEST_F(TensorChecks, FreedColumnsAreNotUsedOrFreedAgain) {
  const std::string freed = prologue() + allocation() + release() + kSync;
  EXPECT_EQ(whole_verdict(freed + store()), "use-after-free tensor");
  EXPECT_EQ(whole_verdict(freed + release()), "use-after-free tensor");
  EXPECT_EQ(whole_verdict(freed + allocation() + store() + wait_for_stores + kSync + release()),
            "");
}

TEST_F(TensorChecks, AWarpReachesOnlyItsQuarterWhichLaneZeroAlsoNames) {
  EXPECT_EQ(verdict_on(store("%base") + load() + wait_for_loads + output), "");
  EXPECT_EQ(verdict_on(store("%own+0x40000000") + wait_for_stores), "");
  EXPECT_EQ(verdict_on("@%first " + store("%base+0x200000")), "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("lane 32, but warp 0 can reach only lanes 0-31"));
  EXPECT_EQ(verdict_on(store("%own+0x100000")), "misaligned tensor");
}

TEST_F(TensorChecks, TheThreadsOfAWarpGiveOneAddress) {
  EXPECT_EQ(verdict_on("add.u32 %r1, %own, %t;" + store("%r1")), "barrier-misuse tensor");
}

TEST_F(TensorChecks, AllColumnsAreFreedBeforeExit) {
  EXPECT_EQ(whole_verdict(prologue() + allocation()), "leak tensor");
  EXPECT_EQ(whole_verdict(prologue() + allocation() + release(64)), "leak tensor");
  EXPECT_THAT(finding().message, HasSubstr("columns 64-127"));
}

TEST_F(TensorChecks, AllocationsKeepTheirRules) {
  EXPECT_EQ(whole_verdict(prologue() + allocation(96)), "trap tensor");
  const std::string another =
      "@%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tiles], ";
  EXPECT_EQ(verdict_on(another + "256;"), "barrier-misuse tensor");
  EXPECT_THAT(finding().message, HasSubstr("may not grow"));
  EXPECT_EQ(
      verdict_on("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" + another + "32;"),
      "barrier-misuse tensor");
  EXPECT_EQ(verdict_on("tcgen05.relinquish_alloc_permit.cta_group::2.sync.aligned;"),
            "barrier-misuse tensor");
}

TEST_F(TensorChecks, AFreeStartsWhereAnAllocationDoes) {
  EXPECT_EQ(whole_verdict(prologue() + allocation(64) + kSync +
                          "@%first tcgen05.dealloc.cta_group::1.sync.aligned.b32 32, 32;"),
            "trap tensor");
  EXPECT_THAT(finding().message, HasSubstr("column 32, where no allocation starts"));
  EXPECT_EQ(whole_verdict(prologue() + allocation() + kSync + "add.u32 %base, %base, 0x200000;" +
                          release()),
            "trap tensor");
  EXPECT_FALSE(is_error(finding()));
}

TEST_F(TensorChecks, AnOverrunDoesNotPassInTheNextAllocation) {
  const auto with_two = [&](std::uint32_t columns, const std::string& use) {
    return whole_verdict(prologue() + allocation(columns) + "mov.u32 %r3, %base;" + kSync +
                         allocation(columns) + use + wait_for_stores + kSync + release(columns) +
                         "mov.u32 %base, %r3;" + release(columns));
  };
  EXPECT_EQ(with_two(32, store("%r3+31") + store("%base+31")), "");
  EXPECT_EQ(with_two(32, store("%r3+32")), "out-of-bounds tensor");
  EXPECT_EQ(with_two(256, "tcgen05.st.sync.aligned.32x32b.x2.b32 [%r3+255], {%t, %t};"),
            "out-of-bounds tensor");
  EXPECT_THAT(finding().message, HasSubstr("its allocation ends at column 255"));
}

TEST_F(TensorChecks, AnAllocationWaitsForColumnsToBeFreed) {
  const std::string start = prologue() + allocation(512) + kSync + R"(
    @%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tiles], 32;)";
  EXPECT_EQ(whole_verdict(start + kSync), "deadlock tensor");
  EXPECT_THAT(finding().message, HasSubstr("for 32 columns"));
  EXPECT_EQ(whole_verdict(start +
                          "setp.eq.u32 %p1, %warp, 1;"
                          "@%p1 tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 512;" +
                          kSync + release(32)),
            "");
}

TEST_F(TensorChecks, DescriptorsMustBeValid) {
  const auto with = [&](std::uint32_t instruction, const std::string& change = "") {
    return verdict_on(
        fill() + change +
        fmt::format(
            "@%issuer tcgen05.mma.cta_group::1.kind::f16 [%base], %a_tile, %b_tile, {}, %no;",
            instruction) +
        finish());
  };
  EXPECT_EQ(with(shape(128, 8, kIntoF32)), "");
  for (const std::uint32_t invalid :
       {shape(96, 8, kIntoF32), shape(256, 16, kIntoF32), shape(128, 0, kIntoF32),
        shape(128, 264, kIntoF32), shape(128, 8, types(1, 1)),
        shape(128, 8, kIntoF32 | types(2, 0)), shape(128, 8, kIntoF32 | 4)}) {
    EXPECT_EQ(with(invalid), "bad-tensor-map tensor") << std::hex << invalid;
  }
  for (const std::uint32_t unassigned : {1U << 6, types(0, 1)}) {
    EXPECT_EQ(with(shape(128, 8, kIntoF32 | unassigned)), "bad-tensor-map tensor");
    EXPECT_FALSE(is_error(finding()));
  }
  for (const int bit : {46, 52, 55}) {
    EXPECT_EQ(
        with(shape(128, 8, kIntoF32), fmt::format("xor.b64 %b_tile, %b_tile, {};", 1ULL << bit)),
        "bad-tensor-map tensor");
    EXPECT_THAT(finding().message, HasSubstr("the descriptor of B"));
  }
  EXPECT_EQ(with(shape(128, 8, kIntoF32), "add.u64 %a_tile, %a_tile, 1600;"),
            "out-of-bounds shared");
}

TEST_F(TensorChecks, SparseMetadataMustBeValidWhereItPlacesAValue) {
  const auto with = [&](const char* metadata, const char* first_word) {
    return verdict_on(
        store("%own+64", metadata) + wait_for_stores + fill() +
        fmt::format("@%issuer st.shared.u32 [tiles], {}; fence.proxy.async;", first_word) +
        fmt::format("@%issuer tcgen05.mma.sp.cta_group::1.kind::f16 [%base], %a_tile, %b_tile, "
                    "[%base+64], {}, %no;",
                    shape(128, 8, kIntoF32 | 4)) +
        finish());
  };
  EXPECT_EQ(with("0x44444444", "0x3c00"), "");
  EXPECT_EQ(with("0", "0"), "");
  EXPECT_EQ(with("0", "0x3c00"), "bad-tensor-map tensor");
  EXPECT_THAT(finding().message, HasSubstr("row 0 of A has the sparse metadata 0b0000"));
}

TEST_F(TensorChecks, AResultIsReadOnlyAfterItsCommit) {
  const std::string read = load() + wait_for_loads + output;
  EXPECT_EQ(verdict_on(fill() + product() + finish() + read), "");
  EXPECT_EQ(verdict_on(fill() + product() + kSync + read + finish()), "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("tcgen05.commit"));
  EXPECT_EQ(verdict_on(fill() + commit() + product() + wait_at("done") + read), "race tensor");
  EXPECT_EQ(verdict_on(fill() + product() + commit() + wait_at("done", 0, ".relaxed.cta") + read),
            "");
}

TEST_F(TensorChecks, ACommitCoversOnlyItsOwnThread) {
  EXPECT_EQ(verdict_on(fill() + product() + "setp.eq.u32 %issuer, %t, 1;" + finish()),
            "race tensor");
}

TEST_F(TensorChecks, AStageIsRefilledOnlyAfterItsCommit) {
  EXPECT_EQ(verdict_on(fill() + product() + finish() + fill()), "");
  EXPECT_EQ(verdict_on(fill() + product() + kSync + fill() + finish()), "race shared");
}

TEST_F(TensorChecks, RowsOfAThatRaceCountOnlyIfTheirQuarterIsLoaded) {
  const auto with_loading_warps = [&](int warps) {
    const std::string overwrite_row_64 =
        "setp.eq.u32 %p1, %t, 40; @%p1 st.shared.u32 [tiles+4096], 1;";
    return verdict_on(fill() + overwrite_row_64 + product() + finish() +
                      fmt::format("setp.ge.u32 %p1, %warp, {}; @%p1 bra idle;", warps) + load() +
                      wait_for_loads + output + "idle:");
  };
  EXPECT_EQ(with_loading_warps(2), "");
  EXPECT_EQ(with_loading_warps(3), "race shared");
}

TEST_F(TensorChecks, OperandsNeedAProxyFence) {
  EXPECT_EQ(verdict_on(fill(8192, 1024, "") + product() + finish()), "race shared");
  EXPECT_THAT(finding().cure, HasSubstr("fence.proxy.async"));
  EXPECT_TRUE(is_error(finding()));
}

TEST_F(TensorChecks, SoDoThoseThatCpAsyncBringsButThatIsAWarning) {
  const auto with = [&](const std::string& fence) {
    const std::string copy =
        "@%issuer cp.async.cg.shared.global [tiles], [%b], 16; cp.async.wait_all;";
    return verdict(within_allocation(fill() + copy + fence + kSync + product() + finish()),
                   {0, holding({0, 0, 0, 0})});
  };
  EXPECT_EQ(with("fence.proxy.async;"), "");
  EXPECT_EQ(with(""), "race shared");
  EXPECT_FALSE(is_error(finding()));
}

TEST_F(TensorChecks, ABulkCopyMayOverwriteTheStoredAddressWithNoProxyFence) {
  const std::string allocate_and_copy = R"(
    @%first tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tiles], 128; bar.sync 0;
    ld.shared.u32 %base, [tiles]; bar.sync 0;
    @%issuer mbarrier.arrive.expect_tx.shared.b64 _, [done], 16;
    @%issuer cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tiles], [%a], 16, [done];)";
  EXPECT_EQ(verdict(prologue() + allocate_and_copy + wait_at("done") + release(),
                    {holding({1, 2, 3, 4})}),
            "");
}

TEST_F(TensorChecks, AnExitUnderABulkStoreIsOnlyAWarning) {
  const std::string copy = R"(
    @%issuer cp.async.bulk.global.shared::cta.bulk_group [%a], [tiles], 16; cp.async.bulk.commit_group;)";
  EXPECT_EQ(verdict_on(fill() + copy + "cp.async.bulk.wait_group.read 0;"), "");
  EXPECT_EQ(verdict_on(fill() + copy), "race shared");
  EXPECT_FALSE(is_error(finding()));
}

TEST_F(TensorChecks, ALoadEndsAtItsWaitOrWhenItsValuesAreStored) {
  const auto with = [&](const std::string& before_arrival, const std::string& after) {
    return verdict_on(fill() + product() + finish() + load() + before_arrival + arrive +
                      wait_at("released") + product() + finish(1) + after);
  };
  EXPECT_EQ(with(wait_for_loads, output), "");
  EXPECT_EQ(with("add.u32 %r0, %r0, 1;" + output, ""), "");
  EXPECT_EQ(with("", ""), "") << "its values are never used";
  EXPECT_EQ(with("", wait_for_loads + output), "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("tcgen05.wait::ld"));
  EXPECT_EQ(with("add.u32 %r0, %r0, 1;", output), "race tensor");
  EXPECT_EQ(with("st.global.u32 [%mine], %t;", output), "race tensor");
}

class OpenLoads : public TensorChecks {
 protected:
  // The first runs between a product and the arrival that lets the next one overwrite its result.
  std::string around_arrival(const std::string& before, const std::string& after) {
    return verdict_on(fill() + product() + finish() + before + arrive + wait_at("released") +
                      product() + finish(1) + after);
  }
};

TEST_F(OpenLoads, AreFollowedThroughTheStackAndThroughCalls) {
  declarations += R"(
    .func (.param .b32 result) second_of(.param .b32 one, .param .b32 other) {
      .reg .b32 %value; ld.param.b32 %value, [other]; st.param.b32 [result], %value; ret; })";
  const std::string saved = load() + R"(
    .local .align 4 .b8 variables[8];
    st.local.u32 [variables], %r0; st.local.u32 [variables+4], %t;)";
  const std::string reload = "ld.local.u32 %r0, [variables];";
  EXPECT_EQ(around_arrival(saved + reload + output, wait_for_loads), "");
  EXPECT_EQ(around_arrival(saved + "ld.local.u32 %r0, [variables+4];" + output, reload + output),
            "race tensor");
  const auto passed = [&](const char* one, const char* other) {
    return load() +
           fmt::format(R"({{
      .param .b32 one; .param .b32 other; .param .b32 result;
      st.param.b32 [one], {}; st.param.b32 [other], {};
      call (result), second_of, (one, other); ld.param.b32 %r0, [result]; }})",
                       one, other) +
           output;
  };
  EXPECT_EQ(around_arrival(passed("%t", "%r0"), wait_for_loads), "");
  EXPECT_EQ(around_arrival(passed("%r0", "%t"), wait_for_loads), "race tensor");
}

TEST_F(OpenLoads, EndOnlyWithTheirOwnRoundsValues) {
  const std::string rounds =
      load() + "mov.u32 %i, 1; next: add.u32 %r2, %own, %i;" + load("%r2", "%r1") + output + R"(
    mov.u32 %r0, %r1; add.u32 %i, %i, 1; setp.lt.u32 %more, %i, 4; @%more bra next;)";
  EXPECT_EQ(around_arrival(rounds + output, ""), "");
  EXPECT_EQ(around_arrival(rounds, output), "race tensor");
}

TEST_F(OpenLoads, AllEndWithTheirSum) {
  const std::string both = load() + load("%own+1", "%r1");
  EXPECT_EQ(around_arrival(both + "add.u32 %r0, %r0, %r1;" + output, wait_for_loads), "");
  EXPECT_EQ(around_arrival(both + output, wait_for_loads), "race tensor");
}

TEST_F(OpenLoads, CountAsUsedByABranch) {
  const std::string branch =
      "setp.ne.u32 %p1, %r0, 0; @%p1 bra skip; st.global.u32 [%mine], 1; skip:";
  EXPECT_EQ(around_arrival(load() + branch, wait_for_loads), "");
  EXPECT_EQ(around_arrival(load(), branch), "race tensor");
}

TEST_F(OpenLoads, DoNotEndAtABranchThatIsOnlyASelect) {
  const std::string select =
      "setp.ne.u32 %p1, %r0, 0; mov.u32 %r1, 1; @%p1 bra chosen; mov.u32 %r1, 2; chosen:";
  EXPECT_EQ(around_arrival(load() + select + output, ""), "");
  EXPECT_EQ(around_arrival(load() + select, output), "race tensor");
  EXPECT_EQ(around_arrival(load(), select + "st.global.u32 [%mine], %r1;"), "race tensor");
}

TEST_F(TensorChecks, AnMbarrierOutlivesTheCommitThatArrivesAtIt) {
  const std::string second_commit =
      "@%issuer tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [released];";
  const std::string work = fill() + product() + commit() + second_commit;
  const std::string reuse = "@%issuer st.shared.u64 [released], 0;";
  EXPECT_EQ(verdict_on(work + wait_at("done") + reuse), "");
  EXPECT_EQ(verdict_on(fill() + product() + finish() + second_commit + reuse), "");
  EXPECT_EQ(verdict_on(work + "@%issuer mbarrier.inval.shared.b64 [released];" + wait_at("done")),
            "");
  EXPECT_EQ(verdict_on(work + reuse + wait_at("done")), "barrier-misuse shared");
  EXPECT_THAT(finding().message, HasSubstr("a tcgen05.commit has yet to signal"));
  EXPECT_EQ(
      verdict_on(fill() + product() + commit() + "@%issuer mbarrier.init.shared.b64 [done], 1;"),
      "barrier-misuse shared");
}

TEST_F(TensorChecks, AStaleParityLetsTheLoadRunAheadOfItsProduct) {
  const auto with = [&](int parity) {
    return verdict_on(fill() + product() + finish() + kSync + product() + finish(parity) + load() +
                      wait_for_loads + output);
  };
  EXPECT_EQ(with(1), "");
  EXPECT_EQ(with(0), "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("that very phase"));
}

TEST_F(TensorChecks, ARaceIsListedBeforeALaterWaitThatGivesUp) {
  const std::string bounded_wait = R"(
    mov.u32 %i, 0; retry: mbarrier.try_wait.parity.shared.b64 %more, [released], 0;
    add.u32 %i, %i, 1; setp.lt.and.u32 %more, %i, 20, !%more; @%more bra retry;)";
  const std::string early_read = product() + kSync + load() + wait_for_loads + finish();
  EXPECT_EQ(verdict_on(fill() + early_read + bounded_wait), "race tensor");
  EXPECT_EQ(verdict_on(fill() + bounded_wait + early_read), "deadlock");
}

TEST_F(TensorChecks, OneThreadCommits) {
  EXPECT_EQ(verdict_on(fill() + "mov.pred %issuer, %first;" + product() + finish()),
            "barrier-misuse tensor");
  EXPECT_THAT(finding().cure, HasSubstr("elect.sync"));
}

TEST_F(TensorChecks, AStoreEndsAtItsWait) {
  const std::string fill_a = R"(
    tcgen05.st.sync.aligned.32x32b.x8.b32 [%own+64], {%t, %t, %t, %t, %t, %t, %t, %t};)";
  const std::string use = kSync + product("%base", "[%base+64]") + finish();
  EXPECT_EQ(verdict_on(fill() + fill_a + wait_for_stores + use), "");
  EXPECT_EQ(verdict_on(fill() + fill_a + use + wait_for_stores), "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("tcgen05.wait::st"));
}

TEST_F(TensorChecks, OneWarpKeepsOnlySomeOperationsInOrder) {
  const std::string copy = "@%issuer tcgen05.cp.cta_group::1.128x256b [%base+64], %a_tile;";
  const std::string from_copy = product("%base", "[%base+64]");
  EXPECT_EQ(verdict_on(fill() + copy + from_copy + copy + from_copy + finish()), "");
  EXPECT_EQ(verdict_on(fill() + product("%base+64") + from_copy + finish()), "race tensor");
  EXPECT_EQ(verdict_on(fill() + product("%base+64") + finish() + from_copy + finish(1)), "");
  EXPECT_EQ(verdict_on(fill() + product() + product("%base+8") + finish()), "race tensor");
  EXPECT_TRUE(is_error(finding()));
  EXPECT_EQ(verdict_on(fill() + product() + product("%base", "%a_tile", "%yes", 8) + finish()),
            "race tensor");
  EXPECT_FALSE(is_error(finding()));
}

TEST_F(TensorChecks, WarpsOfOneQuarterRaceUnlessTheyStoreTheSame) {
  config.block = {2 * kLanes, 1, 1};
  EXPECT_EQ(verdict_on(store() + wait_for_stores), "race tensor");
  EXPECT_THAT(finding().message, HasSubstr("after the earlier tcgen05.st by warp"));
  EXPECT_EQ(verdict_on("and.b32 %r1, %t, 127;" + store("%own", "%r1") + wait_for_stores + load() +
                       wait_for_loads + output),
            "");
}

TEST_F(TensorChecks, AStoreOfTheSameStillRacesWithALoadOfWhatWasThereBefore) {
  config.block = {2 * kLanes, 1, 1};
  const auto with = [&](const char* first_value) {
    return verdict_on("setp.ge.u32 %p1, %t, 128; @!%p1 " + store("%own", first_value) +
                      wait_for_stores + kSync + "@%p1 bra clear;" + load() + wait_for_loads +
                      output + store("%own", "0") + "bra end; clear: mov.u32 %i, 0; delay:" +
                      "nanosleep.u32 1; add.u32 %i, %i, 1; setp.lt.u32 %more, %i, 999;" +
                      "@%more bra delay;" + store("%own", "0") + "end:" + wait_for_stores);
  };
  EXPECT_EQ(with("0"), "");
  EXPECT_EQ(with("1"), "race tensor");
  EXPECT_THAT(finding().message, HasSubstr("after the earlier tcgen05.ld"));
}

TEST_F(TensorChecks, AStoreOfTheSameExcusesOnlyItsOwnCellsAndValues) {
  config.block = {2 * kLanes, 1, 1};
  const auto with = [&](const std::string& of_first_group, const char* read) {
    return verdict_on("setp.ge.u32 %p1, %t, 128; @%p1 bra late;" + of_first_group +
                      "bra end; late: mov.u32 %i, 0; delay: nanosleep.u32 1; add.u32 %i, %i, 1;"
                      "setp.lt.u32 %more, %i, 999; @%more bra delay;" +
                      store("%own", "5") + load(read) + wait_for_loads + output +
                      "end:" + wait_for_stores);
  };
  const std::string both = "tcgen05.st.sync.aligned.32x32b.x2.b32 [%own], {5, 5};";
  EXPECT_EQ(with(both, "%own"), "");
  EXPECT_EQ(with(both, "%own+1"), "race tensor");
  EXPECT_EQ(with(store("%own", "1") + both, "%own"), "race tensor");
}

TEST_F(TensorChecks, ColumnsAreFreedOnlyAfterTheirUsers) {
  const std::string others_first = "setp.eq.u32 %first, %warp, 3;";
  EXPECT_EQ(whole_verdict(prologue() + allocation() + store() + wait_for_stores + others_first +
                          release()),
            "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("before tcgen05.dealloc"));
}

TEST_F(TensorChecks, APairAllocatesAndFreesAsOne) {
  use_pair();
  const std::string work = fill() + product() + finish();
  EXPECT_EQ(verdict_on(work), "");
  EXPECT_EQ(whole_verdict(prologue() + allocation() + store() + wait_for_stores + "bar.sync 0;" +
                          release()),
            "race tensor");
  EXPECT_THAT(finding().cure, HasSubstr("cluster barrier"));
  EXPECT_EQ(
      whole_verdict(prologue() + allocation() + "setp.ne.u32 %p1, %rank, 0; @%p1 ret;" + release()),
      "deadlock tensor");
  const std::string alone = R"(
    setp.lt.u32 %p0, %t, 32;
    @%p0 tcgen05.alloc.cta_group::2.sync.aligned.shared::cta.b32 [slot], 32;)";
  const std::string free = "@%p0 tcgen05.dealloc.cta_group::2.sync.aligned.b32 0, 32;";
  EXPECT_EQ(whole_verdict(kSync + alone + kSync + free), "");
  EXPECT_EQ(whole_verdict(alone + kSync + free), "race tensor");
  EXPECT_THAT(finding().message, HasSubstr("may not have started"));
  EXPECT_EQ(whole_verdict(kSync + alone + free), "race tensor");
}

TEST_F(TensorChecks, APairsProductReadsTheOtherBlocksTiles) {
  use_pair();
  const std::string late =
      "setp.eq.u32 %p1, %t, 5; @%p1 st.shared.u32 [tiles], 1; fence.proxy.async; bar.sync 0;";
  EXPECT_EQ(verdict_on(fill() + late + product() + finish()), "race shared");
}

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
