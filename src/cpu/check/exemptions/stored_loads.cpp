#include "cpu/check/exemptions/stored_loads.hpp"

#include <vector>

namespace tilefuzz::cpu {

StoredLoads::Reach StoredLoads::reach_of(const Site& load) {
  std::unordered_multimap<ptx::RegisterId, const ptx::Instruction*> readers;
  for (const Site& site : load.routine->sites) {
    if (site.instruction == nullptr) continue;
    for (const ptx::RegisterId id : ptx::source_registers(*site.instruction))
      readers.emplace(id, site.instruction);
  }
  Reach reach;
  for (std::vector<const ptx::Instruction*> writers{load.instruction}; !writers.empty();) {
    const std::vector<ptx::RegisterId> written = ptx::written_registers(*writers.back());
    writers.pop_back();
    for (const ptx::RegisterId id : written) {
      for (auto [entry, end] = readers.equal_range(id); entry != end; ++entry) {
        const ptx::Instruction& reader = *entry->second;
        if (!reach.readers.insert(&reader).second) continue;
        writers.push_back(&reader);
        const bool may_reach_stack = ptx::is_store(reader) &&
                                     reader.space() != ptx::Space::Global &&
                                     reader.space() != ptx::Space::Shared;
        reach.is_lost = reach.is_lost || may_reach_stack || ptx::is_call(reader);
      }
    }
  }
  return reach;
}

bool StoredLoads::may_store(const Site& store, const Site& load) {
  auto known = reaches_.find(&load);
  if (known == reaches_.end()) known = reaches_.emplace(&load, reach_of(load)).first;
  return known->second.is_lost || known->second.readers.contains(store.instruction);
}

}  // namespace tilefuzz::cpu
