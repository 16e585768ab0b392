#include "harness/worker.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "harness/buffer_record.hpp"
#include "shadow/first_error.hpp"

namespace tilefuzz::harness {
namespace {

// Rejections that differ only in a number could otherwise fill a slice.
constexpr std::size_t kMaxRejectionReasons = 64;

// Descriptors are handed out from the lowest, so a high one that is open means a leak.
bool is_short_of_descriptors() {
  constexpr long kPlenty = 8192;
  static const auto high = static_cast<int>(std::min(sysconf(_SC_OPEN_MAX) / 2, kPlenty));
  return fcntl(high, F_GETFD) != -1;
}

bool shows_something_new(const CaseResult& result) {
  return result.outcome.passed() && !result.new_features.empty();
}

std::vector<std::uint64_t> features_of(const CaseResult& result) {
  std::vector<std::uint64_t> features;
  for (const shadow::SiteFeatures& site : result.new_features) {
    for (std::uint32_t bits = site.bits; bits != 0; bits &= bits - 1) {
      features.push_back(search::derive_seed(site.site, std::countr_zero(bits)));
    }
  }
  return features;
}

KeptCase kept_case_of(const search::Genome& genome, const CaseResult& result) {
  return {search::config_of(result.outcome.draws), genome.data_seed, features_of(result)};
}

bool has_new_finding(const search::Outcome& outcome, const Fuzz& request) {
  return std::ranges::any_of(outcome.findings, [&](const Finding& finding) {
    return std::ranges::count(request.known_identities, identity_of(finding)) == 0;
  });
}

}  // namespace

void Worker::serve() {
  while (const std::optional<Message> request = channel_.receive()) {
    Message reply;
    try {
      reply = std::visit(
          [&](const auto& held) -> Message {
            if constexpr (requires { this->answer(held); }) {
              return answer(held);
            } else {
              return Refusal{"the worker was sent a reply"};
            }
          },
          *request);
    } catch (const std::exception& error) {
      reply = Refusal{error.what()};
    }
    std::fflush(stdout);  // the command may end this process as soon as it has the reply
    channel_.send(std::move(reply));
  }
}

Message Worker::answer(const OpenDevice& request) {
  void* library = dlopen(request.library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, shadow::kOpenDeviceSymbol) : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  device_ = reinterpret_cast<shadow::OpenDevice*>(entry)();
  unsetenv(shadow::kFirstErrorVariable);  // a process that the harness starts lacks that file
  return DeviceOpened{device_->arch(), device_->model()};
}

Message Worker::answer(const Describe& request) {
  return Description{loader_.targets_in(request.module)};
}

Message Worker::answer(const SelectTarget& request) {
  target_ = request.target;
  seed_ = request.seed;
  constraints_ = search::parse_constraints(request.constraints);
  return Done{};
}

Message Worker::answer(const LoadModule& request) {
  bodies_.merge(loader_.bodies_in(request.module, target_.name, *device_));
  return Done{};
}

Message Worker::answer(const RunCase& request) {
  CaseResult result = run(
      request.genome, [this](const search::Draw& draw) { channel_.send(draw); }, request.results);
  if (engine_ && shows_something_new(result)) set_aside_.emplace_back(request.genome, result);
  result.outcome.draws.clear();
  return CaseRan{std::move(result.outcome), result.device_lost};
}

Message Worker::answer(const Fuzz& request) {
  if (!engine_) engine_.emplace(seed_);
  space_.points = request.points;
  const auto start = std::chrono::steady_clock::now();
  const double compile_seconds_before = device_->compile_seconds();

  Slice slice;
  for (const auto& [genome, result] : std::exchange(set_aside_, {})) {
    give_feedback(engine_->next(space_, genome), result, slice);
    slice.kept.push_back(kept_case_of(genome, result));
  }
  for (std::uint64_t done = 0; done < request.max_cases && slice.seconds < request.max_seconds &&
                               !slice.failing && !slice.device_lost && slice.kept.empty();
       ++done) {
    const bool is_queued = done < request.queue.size();
    const search::Genome genome =
        engine_->next(space_, is_queued ? std::optional(request.queue[done]) : std::nullopt);
    ++status_->tally.cases;
    CaseResult result = run(genome, nullptr);

    give_feedback(genome, result, slice);
    if (!is_queued && shows_something_new(result)) {
      slice.kept.push_back(kept_case_of(genome, result));
    } else if (shows_something_new(result)) {
      std::ranges::copy(features_of(result), std::back_inserter(slice.queue_features));
    }
    count(result.outcome, slice);
    for (const Finding& finding : result.outcome.findings) {
      slice.failed_points[identity_of(finding)].insert(genome.point);
    }
    if (has_new_finding(result.outcome, request)) {
      slice.failing = {genome, std::move(result.outcome)};
    }
    slice.fallback_sites += result.fallback_sites;
    slice.device_lost = result.device_lost;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    slice.seconds = elapsed.count() - (device_->compile_seconds() - compile_seconds_before);
  }
  return slice;
}

CaseResult Worker::run(const search::Genome& genome,
                       std::function<void(const search::Draw&)> on_draw,
                       const ResultFiles& results) {
  status_->genome_size = search::encode(genome, status_->genome);
  status_->is_first_of_point = !launched_points_.contains(genome.point);
  ++status_->heartbeat;
  CaseResult result = run_case({*device_, target_, constraints_, genome, bodies_.at(genome.point),
                                std::move(on_draw), buffer_recorder(results.buffers_to)},
                               results);
  result.device_lost |= is_short_of_descriptors();
  if (result.outcome.launches > 0) launched_points_.insert(genome.point);
  return result;
}

void Worker::give_feedback(const search::Genome& genome, const CaseResult& result, Slice& slice) {
  for (const search::Draw& draw : std::span(result.outcome.draws).subspan(target_.axes.size())) {
    const std::uint64_t axis = search::hash_of(draw.axis);
    if (std::ranges::count(space_.axes, axis) != 0) continue;
    space_.axes.push_back(axis);
    slice.new_axes.push_back(draw.axis);
  }
  // Mutations of a failing case would mostly fail the same way.
  if (!result.outcome.passed()) return;
  engine_->note_feature(search::derive_seed(genome.point, 0));
  for (const std::uint64_t feature : features_of(result)) engine_->note_feature(feature);
}

void Worker::count(const search::Outcome& outcome, Slice& slice) {
  Tally& tally = status_->tally;
  tally.launches += outcome.launches;
  if (outcome.passed()) ++tally.passed;
  if (!outcome.rejection.empty()) {
    ++tally.rejected;
    if (slice.rejections.size() < kMaxRejectionReasons ||
        slice.rejections.contains(outcome.rejection)) {
      ++slice.rejections[outcome.rejection];
    }
  }
  for (const Unchecked& item : outcome.unchecked) merge_into(slice.unchecked, item);
  search::SampledCase sampled = search::sampled_case_of(outcome);
  if (sample_.add(sampled)) slice.sampled.push_back(std::move(sampled));
}

}  // namespace tilefuzz::harness
