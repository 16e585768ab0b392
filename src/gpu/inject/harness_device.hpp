// The first GPU, as a harness's device.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <vector>

#include "gpu/inject/arena.hpp"
#include "gpu/inject/session.hpp"
#include "gpu/inject/subscriber.hpp"
#include "shadow/case_buffers.hpp"
#include "shadow/device.hpp"

namespace tilefuzz::gpu {

// The calls through which a launcher learns the number of SMs.
Handlers sm_count_handlers();

class HarnessDevice final : public shadow::Device {
 public:
  // The driver has been initialized.
  explicit HarnessDevice(Session& session);

  std::string arch() override;
  std::string model() override;
  void begin_case(std::function<int()> draw_sm_count) override;
  std::uint64_t place(shadow::Object buffer, std::uint64_t offset_bytes, bool sparse) override;
  void write(std::uint64_t address, std::span<const std::byte> bytes) override;
  void read(std::uint64_t address, std::span<std::byte> bytes) override;
  shadow::CaseObservations end_case() override;
  double compile_seconds() override;

 private:
  // Runs `action` as tilefuzz's own work, unless the device is lost, which it may turn out to be.
  template <class Action>
  void use_device(Action action);
  void wait();
  void drop_launch_configurations() const;

  Session& session_;
  int (*clear_last_error_)();
  int (*pop_launch_configuration_)(void* grid, void* block, std::size_t* shared_bytes,
                                   void* stream);
  std::shared_ptr<Context> context_;
  Transfers& transfers_;
  Arena arena_;
  shadow::CaseBuffers buffers_;
  std::vector<Range> written_;  // in this case
  // No work can have used this buffer while the count is the same.
  std::uint64_t newest_buffer_ = 0;
  std::uint64_t work_before_newest_buffer_ = 0;
  bool written_since_wait_ = false;
};

}  // namespace tilefuzz::gpu
