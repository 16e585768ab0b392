#include "search/shrinker.hpp"

#include <gmock/gmock.h>

#include "search/explanation.hpp"

namespace tilefuzz::search {
namespace {

using testing::ElementsAre;

// Stands in for a harness: it draws from a configuration, and fails at a line of its choice.
struct Model {
  const Config& config;
  Outcome outcome;

  std::int64_t draw(const std::string& axis, const Domain& domain) {
    const Value* given = find_value(config, axis);
    const Value value = domain.at(given != nullptr ? domain.nearest(*given) : domain.simplest());
    outcome.draws.push_back({axis, value, domain});
    return std::get<std::int64_t>(value);
  }
  std::int64_t draw(const std::string& axis, std::int64_t lowest, std::int64_t highest) {
    return draw(axis, Domain::of_range(lowest, highest));
  }
  void fail_if(bool fails, int line = 1) {
    if (fails && outcome.findings.empty()) outcome.findings = {{.stack = {{"model.cu", line}}}};
  }
};

Evaluate evaluator_of(const std::function<void(Model&)>& body) {
  return [body](const Config& config) {
    Model model{config};
    body(model);
    return model.outcome;
  };
}

Shrunk shrink_from(const Config& start, const Evaluate& evaluate) {
  const Outcome failing = evaluate(start).value();
  return shrink(failing, identity_of(failing.findings.at(0)), evaluate);
}

std::string smallest(const Config& start, const std::function<void(Model&)>& body) {
  const Shrunk shrunk = shrink_from(start, evaluator_of(body));
  EXPECT_TRUE(shrunk.is_minimal);
  return text_of(config_of(shrunk.outcome.draws));
}

TEST(Shrinker, FindsAThresholdInAHugeRange) {
  EXPECT_EQ(smallest({{"pitch", std::int64_t{1} << 39}},
                     [](Model& m) {
                       m.fail_if(m.draw("pitch", 1, std::int64_t{1} << 40) > 3'000'000'000);
                     }),
            "pitch=3000000001");
}

TEST(Shrinker, FindsTheLowestOfScatteredFailures) {
  EXPECT_EQ(smallest({{"n", 997}}, [](Model& m) { m.fail_if(m.draw("n", 1, 1000) % 96 == 37); }),
            "n=37");
  EXPECT_EQ(smallest({{"n", 64 * 5000 + 63}},
                     [](Model& m) { m.fail_if(m.draw("n", 1, 1'000'000) % 64 == 63); }),
            "n=63");
}

TEST(Shrinker, LowersNegativeValuesTowardsZero) {
  EXPECT_EQ(smallest({{"x", -90}}, [](Model& m) { m.fail_if(m.draw("x", -100, 100) < -7); }),
            "x=-8");
}

TEST(Shrinker, FollowsAxesThatDependOnEarlierOnes) {
  const auto ragged = [](Model& m) {
    const std::int64_t tile = m.draw("BM", Domain::of_choices({16, 32, 64}));
    const std::int64_t n = m.draw("n", 1, 4 * tile);
    const std::int64_t pitch = m.draw("pitch", n, n + 100);
    m.fail_if(n > tile && n % tile != 0 && pitch > n);
  };
  EXPECT_EQ(smallest({{"BM", 64}, {"n", 150}, {"pitch", 220}}, ragged), "BM=16 n=17 pitch=18");
}

TEST(Shrinker, KeepsTheSameFindingWhereAnotherIsSmaller) {
  const auto two_faults = [](Model& m) {
    const std::int64_t n = m.draw("n", 1, 100);
    m.fail_if(n >= 50, 1);
    m.fail_if(n >= 10, 2);
  };
  EXPECT_EQ(smallest({{"n", 80}}, two_faults), "n=50");
}

TEST(Shrinker, LowersAxesThatAPreconditionTiesTogether) {
  const auto square = [](Model& m) {
    const std::int64_t rows = m.draw("rows", 1, 100);
    if (rows != m.draw("cols", 1, 100)) m.outcome.rejection = "square";
    m.fail_if(m.outcome.rejection.empty() && rows >= 5);
  };
  EXPECT_EQ(smallest({{"rows", 70}, {"cols", 70}}, square), "rows=5 cols=5");
}

TEST(Shrinker, ShortensAList) {
  const auto lengths = [](Model& m) {
    std::int64_t total = 0;
    const std::int64_t count = m.draw("count", 1, 4);
    for (int i = 0; i < count; ++i) total += m.draw("len" + std::to_string(i), 0, 50);
    m.fail_if(total > 30);
  };
  EXPECT_EQ(smallest({{"count", 3}, {"len0", 40}, {"len1", 9}, {"len2", 7}}, lengths),
            "count=1 len0=31");
}

TEST(Shrinker, SaysWhenTimeRanOut) {
  const Evaluate model = evaluator_of([](Model& m) { m.fail_if(m.draw("n", 1, 1000) > 10); });
  int calls_left = 4;
  const Shrunk shrunk = shrink_from({{"n", 1000}}, [&](const Config& config) {
    return calls_left-- > 0 ? model(config) : std::nullopt;
  });
  EXPECT_FALSE(shrunk.is_minimal);
  EXPECT_TRUE(shrunk.outcome.failed());
  EXPECT_LT(shrunk.outcome.draws[0].value, Value(1000));
}

TEST(Explanation, NamesTheAxesThatMatterAndTheNearestPasses) {
  const Evaluate evaluate = evaluator_of([](Model& m) {
    const std::int64_t bk = m.draw("BK", Domain::of_choices({16, 32, 64}));
    const std::int64_t warps = m.draw("WARPS", Domain::of_choices({1, 2, 4}));
    m.draw("FIXED", 7, 7);
    m.draw("m", 1, 500);
    const std::int64_t n = m.draw("n", Domain::of_range(1, 500, 1, 96));
    m.draw("pitch", n, 600);
    m.fail_if(bk == 16 && warps >= 2 && n % 96 != 0);
  });
  const Outcome failing = evaluate({{"WARPS", 2}}).value();
  const Explanation explanation = explain(failing, identity_of(failing.findings.at(0)), evaluate);
  EXPECT_THAT(explanation.matters, ElementsAre("BK", "WARPS", "n"));
  EXPECT_THAT(explanation.irrelevant, ElementsAre("m", "pitch"));
  EXPECT_THAT(explanation.passes, ElementsAre(Config{{"BK", 32}}, Config{{"WARPS", 1}},
                                              Config{{"n", 96}, {"pitch", 96}}));
}

}  // namespace
}  // namespace tilefuzz::search
