// The launches that a finding can come from. A record names only its kernel.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpu/inject/work_log.hpp"

namespace tilefuzz::gpu {

class Suspects {
 public:
  void add(const Work& launch, bool guarded);
  void add(const Suspects& others);
  // Empty if the kernel was launched from more than one place.
  std::vector<Frame> launched_at(const std::string& kernel) const;
  // Those that can write without a guard seeing it.
  const std::set<std::string>& unguarded() const { return unguarded_; }

 private:
  void add_place(const std::string& kernel, const shadow::HostStack& place);

  std::map<std::string, shadow::HostStack> launched_at_;
  std::set<std::string> unguarded_;
};

}  // namespace tilefuzz::gpu
