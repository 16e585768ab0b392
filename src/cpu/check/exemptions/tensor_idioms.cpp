#include "cpu/check/exemptions/tensor_idioms.hpp"

namespace tilefuzz::cpu {

bool stores_what_is_there(const TensorRows& store) {
  const TensorMemory& memory = store.warp.block->tensor_memory;
  for (std::uint32_t index = 0; index < store.registers.size(); ++index) {
    const Row<std::uint32_t>& values = store.warp.row<std::uint32_t>(store.registers[index]);
    for (int thread = 0; thread < kWarpSize; ++thread) {
      const auto [lane, column] = store.cell_of(thread, index);
      for (std::uint32_t half = 0; half < store.cells_per_register(); ++half) {
        if (memory.column(column + half)[lane] != store.stored_part(values[thread], half))
          return false;
      }
    }
  }
  return true;
}

}  // namespace tilefuzz::cpu
