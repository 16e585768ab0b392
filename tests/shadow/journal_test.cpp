#include "shadow/journal/journal.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "shadow/coverage.hpp"

namespace tilefuzz::shadow {
namespace {

Finding found_at(int line, Kind kind = Kind::OutOfBounds) {
  return {.kind = kind, .space = ptx::Space::Global, .stack = {{"/src/k.cu", line, "k"}}};
}

struct JournalFolder : testing::Test {
  JournalFolder() { std::filesystem::create_directories(folder); }
  ~JournalFolder() override { std::filesystem::remove_all(folder); }

  std::filesystem::path folder = testing::TempDir() + "journal-" + std::to_string(getpid());
};

TEST(Journal, FoldsLaterErrorsOfALaunchButNotWarnings) {
  Journal journal;
  journal.add_launch({found_at(1, Kind::Underaligned), found_at(2), found_at(3), found_at(2)});
  const Observations seen = journal.take();
  ASSERT_EQ(seen.findings.size(), 2);
  EXPECT_EQ(seen.findings[0].kind, Kind::Underaligned);
  EXPECT_EQ(seen.findings[1].count, 2);
  EXPECT_THAT(seen.findings[1].consequences,
              testing::ElementsAre("out-of-bounds global at k.cu:3"));
  EXPECT_TRUE(journal.take().findings.empty());
}

TEST(Journal, NamesAFoldedErrorByTheUsersLine) {
  Finding later = found_at(3);
  later.stack.insert(later.stack.begin(), {"/usr/include/atomics.hpp", 107, "atomicAdd"});
  Journal journal;
  journal.add_launch({found_at(2), later});
  EXPECT_THAT(journal.take().findings.at(0).consequences,
              testing::ElementsAre("out-of-bounds global at k.cu:3"));
}

TEST_F(JournalFolder, StaysEmptyUntilSomethingHappens) {
  Journal journal(folder);
  journal.note_errors_seen();
  EXPECT_TRUE(std::filesystem::is_empty(folder));
}

TEST_F(JournalFolder, KeepsWhatAKilledChildSawAndCountsNothingTwice) {
  Journal journal(folder);
  journal.count_launch("kernel");
  journal.add(found_at(1));
  const pid_t child = fork();
  if (child == 0) {
    for (int i = 0; i < 3; ++i) {
      journal.count_launch("kernel");
      journal.add(found_at(2));
      journal.add(Unchecked{.what = "tex"});
    }
    raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  journal.add(found_at(3));
  journal.count_fallback_sites(7);

  const Observations all = read_journals(folder);
  EXPECT_EQ(all.launches, 4);
  EXPECT_EQ(all.fallback_sites, 7);
  ASSERT_EQ(all.findings.size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(all.findings[i].stack[0].line, i + 1);
  EXPECT_EQ(all.findings[0].count, 1);
  EXPECT_EQ(all.findings[1].count, 3);
  ASSERT_EQ(all.unchecked.size(), 1);
  EXPECT_EQ(all.unchecked[0].count, 3);
}

TEST_F(JournalFolder, KeepsThatAKernelDidNotRunWhateverTheWording) {
  Journal journal(folder);
  journal.add(kernel_not_run("k", "its stack is too large", ""));
  journal.add(Unchecked{.what = "a hook", .reason = "it is missing, so it did not run"});
  const std::vector<Unchecked> items = read_journals(folder).unchecked;
  ASSERT_EQ(items.size(), 2);
  EXPECT_EQ(items[0].cause, Unchecked::Cause::KernelNotRun);
  EXPECT_EQ(items[1].cause, Unchecked::Cause::Other);
}

TEST_F(JournalFolder, ALineCutShortIsNotTakenForACleanRun) {
  Journal(folder).add(found_at(1));
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".records") std::filesystem::resize_file(entry.path(), 20);
  }
  const Observations all = read_journals(folder);
  EXPECT_TRUE(all.findings.empty());
  EXPECT_EQ(all.unchecked.size(), 1);
}

TEST_F(JournalFolder, ARefusalIsAnErrorIfUnseenOrIfTheProgramFails) {
  Journal journal(folder);
  journal.add_refusal(found_at(1, Kind::ApiError));
  EXPECT_TRUE(is_error(read_journals(folder).findings.at(0)));
  journal.note_errors_seen();
  EXPECT_FALSE(is_error(read_journals(folder).findings.at(0)));
  EXPECT_TRUE(is_error(read_journals(folder, /*program_failed=*/true).findings.at(0)));
  EXPECT_EQ(journal.take().findings.size(), 1);
}

TEST_F(JournalFolder, ASeenRefusalDoesNotHideAnEarlierOne) {
  Journal journal(folder);
  journal.add_refusal(found_at(1, Kind::ApiError));
  journal.add_refusal(found_at(2, Kind::ApiError), /*is_seen=*/true);
  const Observations all = read_journals(folder);
  ASSERT_EQ(all.findings.size(), 1);
  EXPECT_EQ(all.findings[0].stack[0].line, 1);
  EXPECT_EQ(read_journals(folder, /*program_failed=*/true).findings.size(), 2);
}

TEST(SiteKey, DependsOnEachPart) {
  const std::uint64_t key = site_key("k", 1, "ld", 1);
  EXPECT_EQ(key, site_key("k", 1, "ld", 1));
  EXPECT_THAT((std::array{site_key("j", 1, "ld", 1), site_key("k", 2, "ld", 1),
                          site_key("k", 1, "st", 1), site_key("k", 1, "ld", 0)}),
              testing::Each(testing::Ne(key)));
}

}  // namespace
}  // namespace tilefuzz::shadow
