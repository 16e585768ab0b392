#include "cpu/code/limits.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <string>

#include "ptx/syntax/types.hpp"

namespace tilefuzz::cpu {
namespace {

constexpr std::uint32_t kKiB = 1024;

// In rising order. An arch with no row takes the last one before it.
constexpr std::array kKnownGpus{
    // arch, SMs, threads and blocks per SM, shared bytes per SM, per block and reserved, cluster
    Limits{75, 40, 1024, 16, 64 * kKiB, 64 * kKiB, 0, 1},
    Limits{80, 108, 2048, 32, 164 * kKiB, 163 * kKiB, kKiB, 1},
    Limits{86, 84, 1536, 16, 100 * kKiB, 99 * kKiB, kKiB, 1},
    Limits{87, 16, 1536, 16, 164 * kKiB, 163 * kKiB, kKiB, 1},
    Limits{88, 12, 1536, 16, 100 * kKiB, 99 * kKiB, kKiB, 1},
    Limits{89, 128, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 1},
    Limits{90, 132, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 16},
    Limits{100, 148, 2048, 32, 228 * kKiB, 227 * kKiB, kKiB, 16},
    Limits{110, 20, 1536, 24, 228 * kKiB, 227 * kKiB, kKiB, 8},
    Limits{120, 170, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 8},
    Limits{121, 48, 1536, 24, 100 * kKiB, 99 * kKiB, kKiB, 8},
};

int sm_version_of(std::string_view arch) {
  constexpr std::string_view kPrefix = "sm_";
  int version = 0;
  if (arch.starts_with(kPrefix)) {
    std::from_chars(arch.data() + kPrefix.size(), arch.data() + arch.size(), version);
  }
  if (version <= 0) {
    throw std::invalid_argument("'" + std::string(arch) + "' is not an arch such as sm_90a");
  }
  return version;
}

}  // namespace

Limits limits_of(std::string_view arch) {
  const int version = sm_version_of(arch);
  Limits limits = kKnownGpus.front();
  for (const Limits& known : kKnownGpus) {
    if (known.sm_version <= version) limits = known;
  }
  limits.sm_version = version;
  return limits;
}

std::uint32_t resident_blocks_per_sm(const Limits& limits, std::uint64_t threads,
                                     std::uint64_t shared_bytes) {
  const std::uint64_t warps =
      std::max<std::uint64_t>(1, (threads + ptx::kWarpSize - 1) / ptx::kWarpSize);
  // Shared memory is handed out in units, whose size is from cuda_occupancy.h.
  const std::uint64_t unit_bytes = limits.sm_version < 80 ? 256 : 128;
  const std::uint64_t units =
      (shared_bytes + limits.reserved_shared_bytes + unit_bytes - 1) / unit_bytes;
  const std::uint64_t footprint = std::max<std::uint64_t>(1, units * unit_bytes);
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>({limits.blocks_per_sm, limits.threads_per_sm / ptx::kWarpSize / warps,
                               limits.shared_bytes_per_sm / footprint}));
}

}  // namespace tilefuzz::cpu
