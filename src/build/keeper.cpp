#include "build/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>

namespace tilefuzz::build {
namespace {

// For helpers that end when they notice that their parent has, as Python's do.
constexpr std::chrono::seconds kTimeForStragglers{3};

// Returns the order or SIGCHLD, or -1 if none came in time.
int next_event(const timespec* limit) {
  sigset_t events;
  sigemptyset(&events);
  sigaddset(&events, SIGCHLD);
  sigaddset(&events, signal_for(KeeperOrder::Kill));
  sigaddset(&events, signal_for(KeeperOrder::Terminate));
  return sigtimedwait(&events, nullptr, limit);
}

// Leaves the program unreaped, so that its number still names its group.
siginfo_t await_program(pid_t program, bool& is_killed) {
  while (true) {
    siginfo_t end{};
    waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_pid == program) return end;
    if (end.si_pid != 0) {
      waitpid(end.si_pid, nullptr, 0);
      continue;
    }
    const int event = next_event(nullptr);
    if (event == signal_for(KeeperOrder::Terminate)) kill(program, SIGTERM);
    if (event == signal_for(KeeperOrder::Kill)) {
      is_killed = true;
      kill(program, SIGKILL);
    }
  }
}

bool has_living_children() {
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) {
  }
  return ended == 0;
}

void await_stragglers() {
  const auto deadline = std::chrono::steady_clock::now() + kTimeForStragglers;
  constexpr timespec kPause{.tv_nsec = 100'000'000};
  while (has_living_children() && std::chrono::steady_clock::now() < deadline &&
         next_event(&kPause) != signal_for(KeeperOrder::Kill)) {
  }
}

// False if there was none that could be killed.
bool kill_children() {
  std::array<char, 4096> list{};
  const int file = open("/proc/thread-self/children", O_RDONLY);
  const ssize_t size = read(file, list.data(), list.size());
  close(file);
  bool killed_any = false;
  for (const char* next = list.data(); next < list.data() + size; ++next) {
    pid_t child = 0;
    next = std::from_chars(next, list.data() + size, child).ptr;
    // The list may be cut short, or be numbered for another namespace.
    siginfo_t state{};
    if (waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0) continue;
    killed_any |= kill(child, SIGKILL) == 0;
  }
  return killed_any;
}

}  // namespace

void prepare_keeper(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, signal_for(KeeperOrder::Kill));
  if (getppid() != parent) _exit(EXIT_FAILURE);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void keep(KeeperRecord& record, bool own_group) {
  // What kills tilefuzz by its group or by its name must leave this process to clean up.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "tf-keeper");
  closefrom(0);

  bool is_killed = false;
  const siginfo_t end = await_program(record.program, is_killed);
  if (own_group) kill(-record.program, SIGKILL);
  waitpid(record.program, nullptr, 0);
  if (!own_group && !is_killed) await_stragglers();
  record.status = end.si_code == CLD_EXITED ? ExitStatus{.code = end.si_status}
                                            : ExitStatus{.signal = end.si_status};
  record.status.left_processes = !own_group && has_living_children();
  // Each one that ends hands its own children to this process.
  while (has_living_children() && kill_children()) waitpid(-1, nullptr, 0);
  _exit(EXIT_SUCCESS);
}

}  // namespace tilefuzz::build
