#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "harness/worker.hpp"

namespace tilefuzz::harness {

void become_worker(Loader& loader) {
  for (const int descriptor : {kChannelDescriptor, kStatusDescriptor, kFirstErrorDescriptor}) {
    // A process that the harness starts must not keep the channel open after this one dies.
    if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) != 0) {
      std::fputs("a worker is started by tilefuzz, not by hand\n", stderr);
      std::_Exit(2);
    }
  }
  std::signal(SIGINT, SIG_IGN);  // the command decides when to stop
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // the last line before a crash is the useful one

  Worker worker(loader);
  worker.serve();
  std::_Exit(0);
}

}  // namespace tilefuzz::harness
