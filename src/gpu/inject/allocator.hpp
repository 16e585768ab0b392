// The shadow allocator records which blocks the program holds, the red zone behind each, and which
// freed blocks are held back. It makes no driver calls.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "shadow/rules/object_table.hpp"

namespace tilefuzz::gpu {

// Which of the driver's allocators a block came from.
enum class Heap : std::uint8_t { Device, Managed, Pinned, Pool };

// A block starts where the driver's does, so that IPC handles and range queries still work.
struct Block {
  std::uint64_t base = 0;
  std::uint64_t size_bytes = 0;      // as the program asked
  std::uint64_t red_zone_bytes = 0;  // after those
  Heap heap = Heap::Device;
  CUcontext context = nullptr;
  bool painted = false;  // the red zone holds a known pattern

  std::uint64_t end() const { return base + size_bytes; }
};

// The padding to add to an allocation. It is 0 for a size that the driver is going to refuse.
std::uint64_t red_zone_bytes(std::uint64_t size_bytes);

class Allocator {
 public:
  explicit Allocator(shadow::ObjectTable& objects) : objects_(objects) {}

  void add(const Block& block, shadow::HostStack allocated_at);
  // The block that holds `address`, be it in the red zone, freed or not.
  const Block* find(std::uint64_t address) const;
  // The block's object, in the state that work started from now on will see.
  shadow::Object object_of(const Block& block) const;

  // The program has freed the block, but work that it started earlier may still use it.
  void begin_free(std::uint64_t base, shadow::HostStack freed_at);
  // That work has finished: the block goes into quarantine.
  void finish_free(std::uint64_t base);
  // Whether `address` starts a block that the program has not freed.
  bool can_free(std::uint64_t address) const;

  bool has_pending_frees() const { return !being_freed_.empty(); }
  // Whether so many blocks wait for the quarantine or for the driver that it is time to wait.
  bool has_backlog() const;

  void empty_quarantine();
  // Blocks that have left the quarantine, for the driver to take back. Returning any but a pool's
  // block waits for the device, so those stay here until the program waits itself.
  [[nodiscard]] std::vector<Block> take_evicted(bool may_wait);

  // Forgets a block that the driver has freed.
  void forget(std::uint64_t base);
  // Forgets the blocks that die with a context. Those of pools outlive it.
  void forget_context(CUcontext context);

  std::map<std::uint64_t, Block>& blocks() { return blocks_; }

 private:
  void evict(const std::vector<shadow::Object>& objects);

  shadow::ObjectTable& objects_;
  std::map<std::uint64_t, Block> blocks_;
  std::map<std::uint64_t, shadow::HostStack> being_freed_;
  std::vector<Block> evicted_;
};

}  // namespace tilefuzz::gpu
