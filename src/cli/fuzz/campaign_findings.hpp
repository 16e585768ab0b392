// The findings of one build of one target. However many streams meet a fault, on whichever device,
// it is shrunk, saved and printed once. Any thread may use it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/workers/supervisor.hpp"
#include "report/report.hpp"
#include "search/feature_owners.hpp"

namespace tilefuzz::cli {

// One finding of a failing case.
struct Sighting {
  search::Outcome outcome;
  std::string identity;
  std::uint32_t data_seed = 0;

  const Finding& finding() const { return *outcome.finding_with(identity); }
};

class CampaignFindings {
 public:
  // `devices` has one of each kind that the campaign runs on.
  CampaignFindings(Session& session, std::vector<Device> devices, bool prints_results);

  // Shrinks and reports it now or, if it is to wait, saves it and leaves the rest to
  // `settle_waiting`. Returns false if it was a hang of the GPU that the cpu device has explained.
  bool take(Sighting sighting, Supervisor& finder, std::optional<search::Rank> waits_at);
  // Of the streams that met a fault, the first has its case shrunk, whichever met it sooner.
  void settle_waiting();

  bool has(const std::string& identity) const;
  bool found_expected() const;
  bool smallest_case_fails() const { return smallest_case_fails_; }
  // No stream may be running.
  void add_to(report::Report& report) const;

 private:
  struct Waiting {
    Sighting sighting;
    const Supervisor* finder;
    bool is_cpus_view;  // of a case that `finder` ran on a GPU
  };

  const Device* device_named(std::string_view name) const;
  std::optional<Sighting> cause_seen_by_cpu(const Sighting& symptom, const Supervisor& finder);
  bool passes_on_gpu(const Sighting& sighting, const Supervisor& finder);
  void settle(const Waiting& waiting);
  bool claim(const std::string& identity);
  void shrink_and_report(const Sighting& sighting, Supervisor& supervisor);

  Session& session_;
  std::vector<Device> devices_;
  bool prints_results_;

  mutable std::mutex mutex_;
  std::set<std::string> claimed_;
  std::map<search::Rank, Waiting> waiting_;
  std::vector<report::Entry> entries_;
  std::vector<Unchecked> unchecked_;
  std::vector<std::string> notes_;
  bool smallest_case_fails_ = false;
};

}  // namespace tilefuzz::cli
