// What orders the work of tcgen05, and what races with it.
#include "tensor_checks_fixture.hpp"

namespace tilefuzz::cpu {
namespace {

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

}  // namespace
}  // namespace tilefuzz::cpu
