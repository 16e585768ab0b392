#include "report/json_report.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "common/scratch_folder.hpp"
#include "support/files.hpp"

namespace tilefuzz::report {
namespace {

Report report_with_everything() {
  const Finding race{
      .kind = Kind::Race,
      .space = ptx::Space::Shared,
      .kernel = "k<1>",
      .stack = {{"/a.cu", 4, "k<1>"}},
      .object = {{.name = "tile", .size_bytes = 64, .indexing = {4, {4, 4}, {4, 1}}}},
      .related = {{"the write", {{"/a.cu", 2}}, "st", Threads{{}, 1, 2}, {{2, 4, 4}}, {"x = 1;"}}},
      .touches = {{0b11, -8, 4, true}}};
  Report report{"gpu", "H100", "sm_90a", {Kind::Race}, UINT64_MAX, 12, 3, 9, 1};
  report.fallback_lines = {{"/a.cu", 3}};
  report.skipped_launches = 2;
  report.vendor_launches = 6;
  report.library_calls = 7;
  report.skipped_findings = 4;
  report.suppressions = {
      {"known.txt", {Kind::Trap, Suppression::Field::File, "*.h", "theirs", 7}, 5}};
  report.entries = {
      {{race, {"y = x;"}, "cpu"}, "t", "G", "sm_80", {{"m", 1}}, "c.json", {"c.json"}}};
  report.unchecked = {{"kernel k", "no PTX", "add a flag", 2}};
  report.targets = {
      {"t", "G", "", 12, 3, 8, 4, 1, 6, 1, 0.25, 5, 4, 7, "sm_90a", BodySkips{2, "no library"}}};
  report.replays = {{"c.json", ReplayVerdict::Stale, "it is rejected"}};
  report.missed = {"u"};
  report.fixed = {"t/old.json"};
  report.notes = {"a note"};
  report.sweep = Sweep{{"G"},
                       {"sm_80"},
                       {{"t",
                         "G",
                         "sm_80",
                         "cpu",
                         Verdict::Failed,
                         "why",
                         12,
                         3,
                         9,
                         {{{{"T", "half"}}, Verdict::Unsupported}},
                         {0}}},
                       {{"t", {0}, "only G"}}};
  report.cpu_cases = 7;
  report.shard = ShardRun{{2, 3}, "t", true, {"u"}};
  report.samples = {{"t", "G", "sm_80"}};
  report.samples[0].cases.add({{{"T", "half"}, {"m", INT64_MIN}}, "race"});
  report.samples[0].cases.add({{{"T", "float"}}, "rejected"});
  report.lines = {{"/a.cu", "0123", {{2, true}, {3, false}}}};
  return report;
}

Report read_text_as_report(const std::string& text) {
  const test::ScratchFolder folder;
  write_file(folder / "r.json", text);
  return read_report(folder / "r.json");
}

TEST(JsonReader, ReadsBackAllThatWasWritten) {
  const std::string text = json_text_of(report_with_everything());
  const Report read = read_text_as_report("\xef\xbb\xbf" + text);
  EXPECT_EQ(json_text_of(read), text);
  EXPECT_EQ(read.samples.at(0).cases.cases(), report_with_everything().samples[0].cases.cases());
  EXPECT_THAT(read.entries.at(0).diagnosis.finding.related.at(0).touches,
              testing::ElementsAre(Touch{2, 4, 4}));
}

TEST(JsonReader, KnowsThatAProgramHasNoCases) {
  EXPECT_FALSE(read_text_as_report(json_text_of({.program = "a.out"})).cases);
  EXPECT_EQ(read_text_as_report(json_text_of({.cases = 1})).cases, 1);
}

TEST(JsonReader, NamesTheFileAndTheDamage) {
  const auto expect_refusal = [](const char* pointer, const Json& value, const char* complaint) {
    Json json = json_of(report_with_everything());
    json[Json::json_pointer(pointer)] = value;
    EXPECT_THAT([&] { read_text_as_report(json.dump()); },
                testing::ThrowsMessage<std::runtime_error>(
                    testing::AllOf(testing::HasSubstr("r.json: "), testing::HasSubstr(complaint))));
  };
  expect_refusal("/replays/0/verdict", "maybe", "unknown verdict");
  expect_refusal("/version", 2, "format version is 2");
  expect_refusal("/launches", "many", "\"launches\" is damaged");
  expect_refusal("/sweep/cells/0/findings/0", 1, "a finding that it does not hold");
  expect_refusal("/samples/0/cases/race/0", Json::array(), "damaged");
}

TEST(Exploration, ALineRanIfItRanAnywhereInTheSameText) {
  std::vector<FileLines> files = {{"a.cu", "1", {{1, true}, {2, false}, {3, false}}}};
  merge_into(files, {"a.cu", "1", {{1, false}, {2, true}}});
  merge_into(files, {"a.cu", "edited", {{3, true}}});
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].has_run, (std::map<std::uint32_t, bool>{{1, true}, {2, true}, {3, false}}));
}

}  // namespace
}  // namespace tilefuzz::report
