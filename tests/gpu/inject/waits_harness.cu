// The first target waits in vain from 40 threads on. The second is correct.
#include <tilefuzz/tilefuzz.cuh>

#include "waits.cuh"

TILEFUZZ_TARGET(stuck)(tilefuzz::Case& c) {
  const int threads = c.size("threads", 1, 64);
  await_phase<<<1, threads>>>(threads < 40 ? threads : threads + 1, 0);
}

TILEFUZZ_TARGET(sound)(tilefuzz::Case& c) {
  const int threads = c.size("threads", 1, 64);
  await_phase<<<1, threads>>>(threads, 0);
}
