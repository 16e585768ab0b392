// How the runtime reads and writes words that other threads or the host change.
//
// It must not change which lanes of a warp run together, so it has no volatile or relaxed load and
// no atomic with a result. ptxas starts a function that has one with a YIELD, which releases the
// lanes that wait for these to rejoin them. Code that relies on a whole warp then breaks, and so
// does a barrier that ptxas 13.0 miscompiles. Plain loads, stores, reductions and fences do not
// yield.
#pragma once

#include <cstdint>

namespace tilefuzz::gpu {

// The fence also drops what the SM has cached.
template <typename T>
__device__ T fresh(const T& word) {
  __threadfence();
  return word;
}

template <typename T>
__device__ T fresh_from_host(const T& word) {
  __threadfence_system();
  return word;
}

template <typename T>
__device__ void publish(T& word, T value) {
  static_cast<volatile T&>(word) = value;
}

// ptxas makes an atomic of atomicAdd where it does not optimize, and of any generic reduction.
__device__ inline void add_to(std::uint32_t& word, std::uint32_t amount) {
  asm volatile("red.global.add.u32 [%0], %1;" : : "l"(&word), "r"(amount) : "memory");
}

__device__ inline void add_to(std::uint64_t& word, std::uint64_t amount) {
  asm volatile("red.global.add.u64 [%0], %1;" : : "l"(&word), "l"(amount) : "memory");
}

__device__ inline void set_bits(std::uint32_t& word, std::uint32_t bits) {
  asm volatile("red.global.or.b32 [%0], %1;" : : "l"(&word), "r"(bits) : "memory");
}

constexpr std::uint64_t kDecided = std::uint64_t{1} << 63;

// In place of a compare-and-swap from 0: every thread gets back the same one of their proposals,
// with kDecided set. Once that bit is in the word, no later maximum can change it.
__device__ inline std::uint64_t agree_on(std::uint64_t& word, std::uint64_t proposal) {
  asm volatile("red.global.max.u64 [%0], %1;" : : "l"(&word), "l"(proposal & ~kDecided) : "memory");
  asm volatile("red.global.or.b64 [%0], %1;" : : "l"(&word), "l"(kDecided) : "memory");
  return fresh(word);
}

}  // namespace tilefuzz::gpu
