// Sound code often stores what a tcgen05.ld gave, and never waits for the load. The manual gives
// that no order, but a store cannot finish before its values have come. Arithmetic on them is not
// enough: FlashInfer has had a load that was still under way after that.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "cpu/code/routine.hpp"

namespace tilefuzz::cpu {

class StoredLoads {
 public:
  void forget() { reaches_.clear(); }
  // Whether a value of the load can be among the operands of the store.
  bool may_store(const Site& store, const Site& load);

 private:
  struct Reach {
    std::unordered_set<const ptx::Instruction*> readers;
    bool is_lost = false;  // a value goes to the stack or to another function
  };

  static Reach reach_of(const Site& load);

  std::unordered_map<const Site*, Reach> reaches_;
};

}  // namespace tilefuzz::cpu
