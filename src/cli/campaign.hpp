// Fuzzes one build of one target. Points join the search at fixed case counts, not when their
// compiles happen to end, so a seed always gives the same cases.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "cli/supervisor.hpp"
#include "report/report.hpp"

namespace tilefuzz::cli {

struct Budget {
  std::uint64_t cases = UINT64_MAX;
  double seconds = 0;
  // A target goes on to this many cases while its expected finding is absent, so that the verdict
  // does not depend on how fast the machine is.
  std::uint64_t cases_to_find_expected = 0;
  bool is_only_target = false;  // so an axis in --set that it never draws is a mistake
};

enum class Activity : std::uint8_t { Waiting, Compiling, Fuzzing, Shrinking, Finished };

class Campaign {
 public:
  // Starts the compiles. The target has at least one point within --set.
  Campaign(Session& session, const Device& device, const TargetBuild& subject, std::uint64_t seed);

  // While it runs cases it holds `device_turn`, where that is not null.
  void run(const Budget& budget, std::mutex* device_turn);

  // Other threads may read these three at any time.
  const TargetBuild& subject() const { return supervisor_.subject(); }
  Activity activity() const { return activity_; }
  std::uint64_t cases_so_far() const { return cases_so_far_; }

  bool found_expected() const;
  // Compile-time axes, and the run-time axes that some case drew.
  const std::set<std::string>& axes() const { return axes_; }
  report::TargetSummary summary() const;
  void add_to(report::Report& report) const;

 private:
  struct Start {
    search::Genome genome;
    bool is_first_of_point = false;
  };

  void load_stored_cases(std::vector<search::Point>& plan);
  bool has_budget(const Budget& budget) const;
  bool is_futile(const Budget& budget) const;
  void admit_batch();
  harness::Fuzz next_request(const Budget& budget) const;
  void take_in(Supervisor::Fuzzed fuzzed, std::size_t queued);
  void keep(const harness::KeptCase& kept);
  void report_findings(const harness::FailingCase& failing);
  void add_advice(report::Report& report) const;

  Session& session_;
  Supervisor supervisor_;
  std::vector<search::Constraint> constraints_;
  std::filesystem::path folder_;
  std::size_t points_allowed_ = 0;

  std::deque<std::vector<search::Point>> batches_;  // that have not joined yet
  std::multimap<search::Point, search::Genome> stored_;
  std::vector<search::Point> points_;
  std::vector<search::Point> unsupported_;
  std::uint64_t next_admission_ = 0;
  std::deque<Start> queue_;
  std::vector<search::Genome> corpus_;

  harness::Tally tally_;
  double seconds_ = 0;
  std::uint64_t fallback_sites_ = 0;
  std::set<std::string> axes_;
  std::map<std::string, std::uint64_t> rejections_;
  std::vector<std::string> identities_;
  std::vector<report::Entry> entries_;
  std::vector<Unchecked> unchecked_;
  std::vector<std::string> notes_;
  bool smallest_case_fails_ = false;

  std::atomic<Activity> activity_ = Activity::Waiting;
  std::atomic<std::uint64_t> cases_so_far_ = 0;
};

}  // namespace tilefuzz::cli
