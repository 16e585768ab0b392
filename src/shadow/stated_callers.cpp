#include "shadow/stated_callers.hpp"

namespace tilefuzz::shadow {
namespace {

// A plain pointer, because programs call CUDA after their threads' destructors have run.
thread_local std::vector<Frame>* callers_of_thread = nullptr;

}  // namespace

const std::vector<Frame>& stated_callers() {
  static const auto& none = *new std::vector<Frame>;
  return callers_of_thread != nullptr ? *callers_of_thread : none;
}

extern "C" [[gnu::visibility("default")]] void tilefuzz_state_caller_v1(const char* file, int line,
                                                                        const char* function) {
  if (file == nullptr) {
    delete callers_of_thread;
    callers_of_thread = nullptr;
    return;
  }
  if (callers_of_thread == nullptr) callers_of_thread = new std::vector<Frame>;
  callers_of_thread->push_back({.file = file, .line = line, .function = function});
}

}  // namespace tilefuzz::shadow
