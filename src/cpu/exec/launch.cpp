#include "cpu/exec/launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cpu/exec/address_space.hpp"

namespace tilefuzz::cpu {

Launch::Launch(MachineOptions machine_options, GlobalMemory& global_memory, shadow::Journal& sink)
    : options(std::move(machine_options)),
      limits(limits_of(options.arch)),
      memory(global_memory),
      journal(sink) {}

void Launch::begin(Kernel& launched, const LaunchConfig& launch_config) {
  kernel = &launched;
  config = launch_config;
  if (config.sm_count == 0) config.sm_count = limits.sm_count;
  if (!config.cluster) config.cluster = kernel->attributes.required_cluster;
  cluster_size = config.cluster.value_or(Dim3{1, 1, 1});
  for (std::size_t d = 0; d < cluster_count.size(); ++d) {
    cluster_count[d] = config.grid[d] / std::max(cluster_size[d], 1U);
  }
  ++grid_id;
  instructions = 0;
  faults = {};
  progress = {};
  witness = {};
  running.clear();
  started_clusters = 0;
  clusters.give_back_all();
  blocks.give_back_all();
  activations.give_back_all();

  const std::size_t size_bytes = kernel->attributes.parameters.size_bytes;
  const std::size_t given_bytes = std::min(size_bytes, config.parameters.size());
  parameters = parameter_storage_.reserve(size_bytes + kWidestAccessBytes);
  std::fill(std::copy_n(config.parameters.data(), given_bytes, parameters), parameters + size_bytes,
            std::byte{});
  bind_parameter_roots();
  if (config.cooperative) prepare_grid_workspace();

  shadow::Bounds& window = kernel->shared.objects.back().bounds;
  window.size_bytes = config.dynamic_shared_bytes;
  if (window.base + window.size_bytes > kSharedSpanBytes) {
    give_up("it takes more shared memory than the cpu device has", "use less shared memory");
  }
  plain_listeners.clear();
  tell(&Checker::on_launch_begin, *this);
}

void Launch::bind_parameter_roots() {
  for (Root& root : kernel->entry().roots) {
    if (root.word_offsets_bytes.empty()) continue;
    root.object = nullptr;
    int objects_named = 0;
    for (const std::uint32_t offset_bytes : root.word_offsets_bytes) {
      std::uint64_t word = 0;
      std::memcpy(&word, parameters + offset_bytes, sizeof word);
      const shadow::Object* object = memory.objects().with_pieces().find(word);
      if (object != nullptr) root.object = ++objects_named == 1 ? object : nullptr;
    }
  }
}

void Launch::prepare_grid_workspace() {
  constexpr std::uint64_t kWorkspaceBytes = 64;
  if (grid_workspace == 0) {
    grid_workspace = memory.allocate({.kind = shadow::ObjectKind::Variable,
                                      .bounds = {.size_bytes = kWorkspaceBytes},
                                      .name = "the grid's workspace"});
  }
  if (grid_workspace != 0) std::memset(host_pointer(grid_workspace), 0, kWorkspaceBytes);
}

Finding Launch::finding_at(Kind kind, const WarpState& warp, const Site& site,
                           LaneMask lanes) const {
  return {.kind = kind,
          .kernel = kernel->attributes.name,
          .instruction = site.instruction == nullptr ? "" : site.instruction->spelling,
          .stack = source_stack_of(kernel->module.ptx(), *warp.activation, site),
          .threads = Threads{warp.block->index, 1U << warp.index, lanes},
          .count = static_cast<std::uint64_t>(std::popcount(lanes))};
}

Finding Launch::finding_at(Kind kind, const WarpState& warp, Origin origin, LaneMask lanes) const {
  RelatedPlace place = related_place("", origin);
  return {.kind = kind,
          .kernel = kernel->attributes.name,
          .instruction = std::move(place.instruction),
          .stack = std::move(place.stack),
          .threads = Threads{warp.block->index, 1U << warp.index, lanes},
          .count = static_cast<std::uint64_t>(std::popcount(lanes))};
}

RelatedPlace Launch::related_place(std::string label, Origin origin) const {
  return {std::move(label), kernel->origins.stack_of(kernel->module.ptx(), origin),
          kernel->origins.instruction_of(origin).spelling};
}

Dim3 Launch::index_of_block(std::uint32_t number) const {
  Dim3 index = unflattened(number / volume(cluster_size), cluster_count);
  const Dim3 within = unflattened(number % volume(cluster_size), cluster_size);
  for (std::size_t d = 0; d < index.size(); ++d) index[d] = index[d] * cluster_size[d] + within[d];
  return index;
}

bool Launch::finish_copies() {
  bool moved = false;
  for (Cluster* cluster : running) moved = cluster->finish_loads(nullptr) || moved;
  for_each_live_warp([&](WarpState& warp) {
    moved = warp.small_copies.finish(kAllLanes) || moved;
    moved = warp.bulk_stores.finish(kAllLanes) || moved;
  });
  if (moved) progress.note_change();
  return moved;
}

void Launch::end(LaunchStatus status, Finding finding) {
  faults.add(std::move(finding));
  throw LaunchEnded{status};
}

void Launch::trap(const WarpState& warp, const Site& site, LaneMask lanes, std::string message) {
  Finding finding = finding_at(Kind::Trap, warp, site, lanes);
  finding.message = std::move(message);
  end(LaunchStatus::Trapped, std::move(finding));
}

void Launch::time_out(const WarpState& warp, const Site& site, LaneMask lanes) {
  Finding finding = finding_at(Kind::Timeout, warp, site, lanes);
  finding.message = fmt::format("the kernel was still running after {} warp instructions",
                                config.instruction_budget);
  end(LaunchStatus::TimedOut, std::move(finding));
}

void Launch::note_unchecked(std::string reason, std::string remedy) const {
  journal.add(Unchecked{.what = "kernel " + kernel->attributes.name,
                        .reason = std::move(reason),
                        .remedy = std::move(remedy)});
}

void Launch::give_up(std::string reason, std::string remedy) const {
  note_unchecked(std::move(reason), std::move(remedy));
  throw LaunchEnded{LaunchStatus::Unchecked};
}

void Launch::give_up_at(const Site& site, std::string_view why) const {
  give_up(fmt::format("the cpu device cannot run `{}`: {}", site.instruction->spelling, why),
          "run it with --device gpu");
}

void note_poll(WarpState& warp, const Op& op, LaneMask lanes, const std::byte* place) {
  Launch& launch = *warp.launch;
  if (warp.last_space == Space::Local || !launch.progress.note_poll(warp.polls, place)) return;
  if (warp.last_space == Space::Global) ++launch.progress.global_spins;
  if (launch.witness.is_listening) launch.witness.note_spin(warp, *op.site, lanes, place);
}

}  // namespace tilefuzz::cpu
