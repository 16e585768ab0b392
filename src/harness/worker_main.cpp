// The worker for compiled harnesses.
#include "harness/worker.hpp"

namespace tilefuzz::harness {
namespace {

class ModuleLoader final : public Loader {
  std::vector<search::Target> targets_in(const std::string& file) override {
    const detail::ModuleInfo* module = load_module(file);
    return module != nullptr ? targets_of(*module) : std::vector<search::Target>{};
  }

  std::map<search::Point, Body> bodies_in(const std::string& file, const std::string& target,
                                          shadow::Device& /*device*/) override {
    const detail::ModuleInfo* module = load_module(file);
    return module != nullptr ? bodies_of(*module, target) : std::map<search::Point, Body>{};
  }
};

}  // namespace
}  // namespace tilefuzz::harness

int main() {
  tilefuzz::harness::ModuleLoader loader;
  tilefuzz::harness::become_worker(loader);
}
