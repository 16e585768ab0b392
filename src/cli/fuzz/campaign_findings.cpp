#include "cli/fuzz/campaign_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "cli/replay/diagnosis.hpp"
#include "report/text.hpp"

namespace tilefuzz::cli {

CampaignFindings::CampaignFindings(Session& session, std::vector<Device> devices,
                                   bool prints_results)
    : session_(session), devices_(std::move(devices)), prints_results_(prints_results) {}

bool CampaignFindings::take(Sighting sighting, Supervisor& finder,
                            std::optional<search::Rank> waits_at) {
  const Kind kind = sighting.finding().kind;
  if (kind == Kind::Timeout && passes_on_gpu(sighting, finder)) {
    const std::scoped_lock lock(mutex_);
    merge_into(unchecked_, too_slow_on_cpu(finder.subject().target.name));
    return true;
  }

  std::optional<Sighting> cause = cause_seen_by_cpu(sighting, finder);
  const Waiting seen{cause.value_or(std::move(sighting)), &finder, cause.has_value()};
  if (waits_at) {
    const Device& device = cause ? *device_named("cpu") : finder.device();
    save_unshrunk(session_, Supervisor(finder, device), seen.sighting.outcome,
                  seen.sighting.identity, seen.sighting.data_seed);
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(*waits_at, seen);
  } else if (cause) {
    settle(seen);
  } else if (claim(seen.sighting.identity)) {
    shrink_and_report(seen.sighting, finder);
  }
  return !(cause && is_hang(kind));
}

const Device* CampaignFindings::device_named(std::string_view name) const {
  const auto device = std::ranges::find(devices_, name, &Device::name);
  return device == devices_.end() ? nullptr : &*device;
}

// Where a GPU only shows that something went wrong, the cpu device may know the race or the broken
// barrier behind it.
std::optional<Sighting> CampaignFindings::cause_seen_by_cpu(const Sighting& symptom,
                                                            const Supervisor& finder) {
  const Device* cpu = device_named("cpu");
  const Finding& shown = symptom.finding();
  if (cpu == nullptr || !finder.device().is_gpu() || !is_symptom(shown.kind)) return std::nullopt;
  std::optional<search::Outcome> outcome =
      Supervisor(finder, *cpu).try_run(config_of(symptom.outcome.draws), symptom.data_seed);
  if (!outcome) return std::nullopt;
  for (Finding& found : outcome->findings) {
    const bool explains_hang =
        is_hang(shown.kind) && !is_symptom(found.kind) && found.kind != Kind::ProgramFailure;
    if (!is_error(found)) continue;
    if (!needs_history(found.kind) && !explains_hang) continue;
    const std::string identity = identity_of(found);
    return Sighting{std::move(*outcome), identity, symptom.data_seed};
  }
  return std::nullopt;
}

// A case that is sized for a GPU may merely be slow on the cpu device.
bool CampaignFindings::passes_on_gpu(const Sighting& sighting, const Supervisor& finder) {
  const Device* gpu = device_named("gpu");
  if (gpu == nullptr || finder.device().is_gpu()) return false;
  const std::optional<search::Outcome> outcome =
      Supervisor(finder, *gpu).try_run(config_of(sighting.outcome.draws), sighting.data_seed);
  return outcome && outcome->passed();
}

void CampaignFindings::settle_waiting() {
  for (const auto& [rank, waiting] : waiting_) settle(waiting);
}

void CampaignFindings::settle(const Waiting& waiting) {
  if (!claim(waiting.sighting.identity)) return;
  const Supervisor& finder = *waiting.finder;
  Supervisor supervisor(finder, waiting.is_cpus_view ? *device_named("cpu") : finder.device());
  shrink_and_report(waiting.sighting, supervisor);
}

bool CampaignFindings::claim(const std::string& identity) {
  const std::scoped_lock lock(mutex_);
  return claimed_.insert(identity).second;
}

void CampaignFindings::shrink_and_report(const Sighting& sighting, Supervisor& supervisor) {
  const Diagnosed diagnosed =
      diagnose(session_, supervisor, sighting.outcome, sighting.identity, sighting.data_seed);
  const report::Entry& entry = diagnosed.entry;
  if (prints_results_) session_.console.print(fmt::format("\n{}\n", report::text_of(entry)));

  const std::scoped_lock lock(mutex_);
  entries_.push_back(entry);
  if (!diagnosed.recurred) {
    notes_.push_back(fmt::format(
        "{} did not fail again, so it is not shrunk: it depends on timing or on earlier cases",
        entry.crash_file));
  }
  smallest_case_fails_ |=
      diagnosed.is_smallest_case && !entry.diagnosis.expected && is_error(entry.diagnosis.finding);
}

bool CampaignFindings::has(const std::string& identity) const {
  const std::scoped_lock lock(mutex_);
  return claimed_.contains(identity);
}

bool CampaignFindings::found_expected() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_, [](const auto& entry) { return entry.diagnosis.expected; });
}

void CampaignFindings::add_to(report::Report& report) const {
  std::ranges::copy(entries_, std::back_inserter(report.entries));
  std::ranges::copy(notes_, std::back_inserter(report.notes));
  for (const Unchecked& item : unchecked_) merge_into(report.unchecked, item);
}

}  // namespace tilefuzz::cli
