#include "cli/fuzz/fuzzing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>

#include "cli/fuzz/campaign.hpp"
#include "cli/fuzz/schedule.hpp"
#include "finding/wording.hpp"

namespace tilefuzz::cli {
namespace {

std::vector<FuzzResult> with_campaigns(Session& session, const std::vector<Assignment>& assignments,
                                       const FuzzSettings& settings,
                                       const std::function<void(std::deque<Campaign>&)>& work) {
  if (assignments.empty()) return {};
  const ProjectCorpus project = read_project_corpus(session.options.corpus);
  std::deque<Campaign> campaigns;
  for (const Assignment& assignment : assignments) {
    campaigns.emplace_back(session, assignment, settings, project);
  }
  work(campaigns);
  std::vector<FuzzResult> results;
  results.reserve(campaigns.size());
  for (const Campaign& campaign : campaigns) results.push_back(campaign.result());
  for (const Unchecked& item : project.damaged) results.front().report.unchecked.push_back(item);
  return results;
}

}  // namespace

std::string reason_to_skip(const Session& session, const search::Target& target) {
  const auto constraints = search::parse_constraints(session.options.constraints);
  if (!target.suits_arch) return fmt::format("it needs --arch {}", target.needed_arch);
  if (target.allowed.empty()) return "TILEFUZZ_WHERE allows none of its points";
  if (!target.points_within(constraints).empty()) return {};
  std::vector<std::string> axes;
  axes.reserve(target.axes.size());
  for (const search::CompileAxis& axis : target.axes) {
    axes.push_back(fmt::format("{} ({})", axis.name, search::Domain{axis.values}.text()));
  }
  return "--set matches no allowed combination of " + joined(axes, ", ");
}

std::vector<FuzzResult> fuzz_targets(Session& session, const std::vector<Assignment>& assignments,
                                     const FuzzSettings& settings) {
  return with_campaigns(session, assignments, settings, [&](std::deque<Campaign>& campaigns) {
    run_campaigns(session, settings, campaigns);
  });
}

std::vector<FuzzResult> build_targets(Session& session, const std::vector<Assignment>& assignments,
                                      const FuzzSettings& settings) {
  return with_campaigns(session, assignments, settings, [&](std::deque<Campaign>& campaigns) {
    std::atomic<std::size_t> done = 0;
    const Console::Progress progress(session.console, [&] {
      return fmt::format("compiling: {} of {} done", done.load(),
                         counted(campaigns.size(), "target"));
    });
    for (; done < campaigns.size(); ++done) campaigns[done].build();
  });
}

void add_to(report::Report& total, const report::Report& part) {
  total.cases = total.cases.value_or(0) + part.cases.value_or(0);
  if (part.cpu_cases) total.cpu_cases = total.cpu_cases.value_or(0) + *part.cpu_cases;
  total.rejected += part.rejected;
  total.launches += part.launches;
  total.fallback_sites += part.fallback_sites;
  std::ranges::copy(part.targets, std::back_inserter(total.targets));
  std::ranges::copy(part.entries, std::back_inserter(total.entries));
  std::ranges::copy_if(part.notes, std::back_inserter(total.notes), [&](const std::string& note) {
    return std::ranges::count(total.notes, note) == 0;
  });
  for (const Unchecked& item : part.unchecked) merge_into(total.unchecked, item);
  for (const report::TargetSample& sample : part.samples) merge_into(total.samples, sample);
  for (const report::FileLines& lines : part.lines) merge_into(total.lines, lines);
}

}  // namespace tilefuzz::cli
