#include "gpu/inject/watchdog.hpp"

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

namespace tilefuzz::gpu {

StallClock::Verdict StallClock::look(Seconds elapsed, std::optional<std::uint64_t> progress,
                                     bool has_errors) {
  if (!progress || progress != progress_) {
    progress_ = progress;
    stalled_ = Seconds{0};
    stopping_ = false;
    return Verdict::Wait;
  }
  stalled_ += elapsed;
  if (stopping_) return stalled_ >= limit_ + kTimeToStop ? Verdict::GiveUp : Verdict::Wait;
  if (stalled_ < limit_ && !(has_errors && stalled_ >= kLimitAfterError)) return Verdict::Wait;
  stopping_ = true;
  return Verdict::Stop;
}

std::jthread start_watchdog(std::function<void(Seconds)> look) {
  return std::jthread([look = std::move(look)](const std::stop_token& stop) {
    // The program's signals are not for this thread.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);

    constexpr std::chrono::milliseconds kPeriod{50};
    std::mutex mutex;
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex);
    while (!sleeper.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
      look(kPeriod);
    }
  });
}

}  // namespace tilefuzz::gpu
