#include "search/shard.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace tilefuzz::search {

std::uint64_t Shard::share_of(std::uint64_t total) const {
  return total / count + (index <= total % count ? 1 : 0);
}

std::vector<Point> Shard::share_of(const std::vector<Point>& plan) const {
  std::vector<Point> share;
  if (plan.empty()) return share;
  for (std::size_t i = (index - 1) % plan.size(); i < plan.size(); i += count) {
    share.push_back(plan[i]);
  }
  return share;
}

Shard parse_shard(std::string_view text) {
  const auto number_in = [](std::string_view part) {
    const Value value = parse_value(part);
    const auto* number = std::get_if<std::int64_t>(&value);
    return number != nullptr ? *number : -1;
  };
  const std::size_t slash = text.find('/');
  const std::int64_t index = number_in(text.substr(0, slash));
  const std::int64_t count = slash == text.npos ? -1 : number_in(text.substr(slash + 1));
  if (index < 0 || count < 1 || index > count || count > kMaxShards) {
    throw std::runtime_error(
        fmt::format("--shard {}: give I/N, such as 2/8, with I from 1 to N and N at most {}", text,
                    kMaxShards));
  }
  return {static_cast<std::uint32_t>(index == 0 ? count : index),
          static_cast<std::uint32_t>(count)};
}

std::optional<Shard> shard_of(const ArrayTask& task) {
  if (task.id < task.lowest_id || task.id > task.highest_id) return std::nullopt;
  if (task.task_count == 1) return Shard{};
  if (task.task_count == 0 || task.task_count > kMaxShards) return std::nullopt;
  // The highest id is that of the last task, so this is right also for a list such as 1,3,5.
  const std::uint64_t span = task.highest_id - task.lowest_id;
  const std::uint64_t step = span / (task.task_count - 1);
  const std::uint64_t offset = task.id - task.lowest_id;
  if (step == 0 || span % (task.task_count - 1) != 0 || offset % step != 0) return std::nullopt;
  return Shard{static_cast<std::uint32_t>(offset / step + 1),
               static_cast<std::uint32_t>(task.task_count)};
}

}  // namespace tilefuzz::search
