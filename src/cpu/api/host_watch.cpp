#include "cpu/api/host_watch.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <utility>

#include "cpu/api/device_state.hpp"
#include "cpu/check/launches/hazard_report.hpp"
#include "cpu/memory/address_space.hpp"
#include "shadow/journal/journal.hpp"

namespace tilefuzz::cpu::api {
namespace {

// These bound the cost of a program that never waits. Each operation has to lift the protection and
// put it back, so a watch gives that up after a while, and relies on its digest.
constexpr std::size_t kMostWatches = 256;
constexpr std::size_t kMostWatchesPerOperation = 64;
constexpr std::uint32_t kMostLaterOperations = 64;

HostWatch* watch_with_handler = nullptr;

std::size_t digest_of(std::uint64_t begin, std::uint64_t end) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(host_pointer(begin)), end - begin});
}

bool may_signal_host(const launches::Accessor& accessor, const launches::KernelFacts& facts) {
  if (!accessor.writes || accessor.site == nullptr) return false;
  const ptx::Instruction& instruction = *accessor.site->instruction;
  return facts.has_system_fence || instruction.has("sys") || instruction.has("volatile");
}

}  // namespace

bool HostWatch::Watch::is_changed() const { return !is_stale && digest_of(begin, end) != digest; }

HostWatch::Pause::Pause(HostWatch& watch) : watch_(watch) {
  const std::scoped_lock lock(watch_.mutex_);
  ++watch_.pauses_;
  for (Watch& one : watch_.watches_) ++one.later_operations;
  watch_.unprotect();
}

HostWatch::Pause::~Pause() {
  const std::scoped_lock lock(watch_.mutex_);
  --watch_.pauses_;
  watch_.protect();
}

void HostWatch::end(const Watch& watch) {
  if (!watch.is_changed()) return;
  const launches::HostTouch touch{.address = watch.begin,
                                  .writes = true,
                                  .stack = shadow::HostStack::capture().frames(),
                                  .uses_pytorch = uses_pytorch_};
  shadow::Journal::of_process().add(finding_of(touch, watch.access, watch.object));
}

void HostWatch::add_watch(Watch watch) {
  watch.digest = digest_of(watch.begin, watch.end);
  watches_.push_back(std::move(watch));
  if (watches_.size() <= kMostWatches) return;
  end(watches_.front());
  watches_.pop_front();
}

void HostWatch::add_runs(const launches::Stripe& stripe, Watch watch, std::vector<Watch>& added) {
  const auto add_run = [&](std::uint64_t begin, std::uint64_t end) {
    if (!added.empty() && added.back().end == begin &&
        added.back().access.accessor.is_like(watch.access.accessor)) {
      added.back().end = end;
    } else if (added.size() < kMostWatchesPerOperation) {
      watch.begin = begin;
      watch.end = end;
      added.push_back(watch);
    }
  };
  if (stripe.bytes == launches::ByteSet(0, kPageBytes))
    return add_run(stripe.first_page * kPageBytes, stripe.end_page * kPageBytes);
  for (std::uint64_t page = stripe.first_page;
       page != stripe.end_page && added.size() < kMostWatchesPerOperation; ++page) {
    stripe.bytes.for_each_run([&](std::size_t begin, std::size_t end) {
      add_run(page * kPageBytes + begin, page * kPageBytes + end);
    });
  }
}

bool HostWatch::add(const launches::OperationPtr& operation, launches::Trace& trace,
                    bool sets_flag) {
  const std::scoped_lock lock(mutex_);
  std::vector<Watch> added;
  bool signals_host = false;
  for (const launches::Stripe& stripe : trace.stripes()) {
    const launches::Accessor& accessor = trace.accessor(stripe);
    const std::uint64_t begin = stripe.first_page * kPageBytes + stripe.bytes.first_run().first;
    const std::uint64_t end = (stripe.end_page - 1) * kPageBytes + stripe.bytes.end();
    const shadow::Object* object = machine().memory().objects().find(begin);
    if (object == nullptr || !object->is_shared_with_host || object->freed) continue;
    signals_host = signals_host || sets_flag || may_signal_host(accessor, trace.facts);
    if (accessor.writes) {
      for (Watch& old : watches_) old.is_stale |= old.begin < end && begin < old.end;
    }
    const bool is_poll = accessor.is_strong && !accessor.writes;
    if (!is_poll) add_runs(stripe, {.access = {operation, accessor}, .object = *object}, added);
  }
  if (signals_host || !operation->has_run) return signals_host;
  for (Watch& watch : added) add_watch(std::move(watch));
  return false;
}

void HostWatch::end_if(const std::function<bool(const Watch&)>& is_over) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::none_of(watches_, std::cref(is_over))) return;
  unprotect();
  for (const Watch& watch : watches_) {
    if (is_over(watch)) end(watch);
  }
  std::erase_if(watches_, std::cref(is_over));
  protect();
}

void HostWatch::end_completed() {
  end_if([&](const Watch& watch) { return timeline_.is_complete(*watch.access.operation); });
}

void HostWatch::forget(launches::ByteRange range) {
  end_if([&](const Watch& watch) { return watch.begin - range.address < range.size_bytes; });
}

// Registered memory is left alone: it is the program's own, which may unmap it or free it.
std::vector<HostWatch::Range> HostWatch::pages_to_protect(bool only_written) const {
  std::vector<Range> ranges;
  for (const Watch& watch : watches_) {
    if (watch.later_operations > kMostLaterOperations ||
        (only_written && !watch.access.accessor.writes) ||
        !machine().memory().is_device_address(watch.begin)) {
      continue;
    }
    // An allocation has the rest of its last page to itself.
    const shadow::Bounds& bounds = watch.object.bounds;
    const bool is_last = watch.end == bounds.base + bounds.size_bytes;
    ranges.push_back({watch.begin, is_last ? align_up(watch.end, kPageBytes) : watch.end});
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    if (joined.empty() || joined.back().end < range.begin) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  for (Range& range : joined)
    range = {align_up(range.begin, kPageBytes), range.end / kPageBytes * kPageBytes};
  std::erase_if(joined, [](const Range& range) { return range.begin >= range.end; });
  return joined;
}

void HostWatch::protect() {
  if (pauses_ != 0 || watches_.empty()) return;
  protected_ = pages_to_protect(/*only_written=*/false);
  if (protected_.empty()) return;

  struct sigaction ours{};
  ours.sa_sigaction = on_fault;
  ours.sa_flags = SA_SIGINFO;
  struct sigaction before{};
  watch_with_handler = this;
  sigaction(SIGSEGV, &ours, &before);
  if (before.sa_sigaction != on_fault) programs_handler_ = before;

  for (const Range& range : protected_)
    mprotect(host_pointer(range.begin), range.end - range.begin, PROT_READ);
  for (const Range& range : pages_to_protect(/*only_written=*/true))
    mprotect(host_pointer(range.begin), range.end - range.begin, PROT_NONE);
}

void HostWatch::unprotect() {
  if (protected_.empty()) return;
  for (const Range& range : std::exchange(protected_, {}))
    mprotect(host_pointer(range.begin), range.end - range.begin, PROT_READ | PROT_WRITE);
  // The program may have set a handler of its own since.
  struct sigaction now{};
  sigaction(SIGSEGV, &programs_handler_, &now);
  if (now.sa_sigaction != on_fault) sigaction(SIGSEGV, &now, nullptr);
}

void HostWatch::report_fault(std::uint64_t address, void* instruction, bool writes) {
  const auto is_raced = [&](const Watch& watch) {
    return watch.begin <= address && address < watch.end &&
           (writes || watch.access.accessor.writes);
  };
  const auto raced = std::find_if(watches_.rbegin(), watches_.rend(), is_raced);
  if (raced == watches_.rend()) return;
  const launches::HostTouch touch{address, writes, /*is_exact=*/true,
                                  shadow::HostStack::capture_in_handler(instruction).frames(),
                                  uses_pytorch_};
  shadow::Journal::of_process().add(finding_of(touch, raced->access, raced->object));
  // The same code will go on through the whole allocation.
  const std::uint64_t base = raced->object.bounds.base;
  std::erase_if(watches_, [&](const Watch& watch) { return watch.object.bounds.base == base; });
}

// The instruction runs again on return. With no page protected and the program's handler back, a
// fault that is not ours then takes its usual course.
void HostWatch::on_fault(int /*signal*/, siginfo_t* information, void* context) {
  constexpr greg_t kWriteBit = 2;
  const int saved_errno = errno;
  HostWatch& self = *watch_with_handler;
  const std::scoped_lock lock(self.mutex_);
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const std::uint64_t address = address_of(information->si_addr);
  const bool is_ours = std::ranges::any_of(self.protected_, [&](const Range& range) {
    return range.begin <= address && address < range.end;
  });
  if (self.protected_.empty()) sigaction(SIGSEGV, &self.programs_handler_, nullptr);
  self.unprotect();
  if (is_ours) {
    self.report_fault(address, host_pointer(registers[REG_RIP]),
                      (registers[REG_ERR] & kWriteBit) != 0);
  }
  errno = saved_errno;
}

}  // namespace tilefuzz::cpu::api
