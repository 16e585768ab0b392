// The copies between host and device in a harness case. Writes wait until a launch needs them, and
// one kernel then uploads them all. Another kernel downloads the buffers after the last launch. A
// case that stays on the default stream therefore waits for the device once.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gpu/inject/copy_batch.hpp"

namespace tilefuzz::gpu {

struct Range {
  std::uint64_t address = 0;
  std::uint64_t size_bytes = 0;

  std::uint64_t end() const { return address + size_bytes; }
};

// Its context must be current during each call.
class Transfers {
 public:
  explicit Transfers(ChannelMemory& memory);

  // Lands before any later work that goes through `before_work`. Not for use while `had_work`.
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  // The code under test is about to give `stream` work that may touch device memory.
  void before_work(CUstream stream);
  // Returns once all writes have landed. It waits for no work of the code under test.
  void send_and_wait();

  // These are about the time since `finish`.
  std::uint64_t work_count() const { return work_count_; }
  bool had_work() const { return work_count_ != 0; }
  // The batches run in the default stream, so they are not ordered against such work.
  bool had_work_on_other_streams() const { return other_streams_; }

  // Queues what is still to be written, and then a copy of as many of `ranges` as fit.
  void fetch(std::span<const Range> ranges);
  // Call this when the default stream has finished what `fetch` queued.
  void finish();
  // Serves a read from that copy. False if it does not hold the range.
  bool read_fetched(std::uint64_t address, std::span<std::byte> bytes) const;

 private:
  void run(CopyBatch& batch);
  void send();

  CUfunction copy_kernel_ = nullptr;
  CUevent uploaded_ = nullptr;
  CopyBatch uploads_;
  CopyBatch downloads_;
  std::vector<Range> unsent_;
  std::map<std::uint64_t, std::span<const std::byte>> fetched_;
  bool uploading_ = false;
  std::uint64_t work_count_ = 0;
  bool other_streams_ = false;
};

}  // namespace tilefuzz::gpu
