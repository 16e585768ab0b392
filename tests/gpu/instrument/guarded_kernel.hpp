// Runs a few lines of PTX with guards, on the cpu executor in place of a GPU.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cpu/memory/tensor_map.hpp"
#include "cpu/run/machine.hpp"
#include "gpu/instrument/channel/channel.hpp"
#include "gpu/instrument/guard_module.hpp"
#include "ptx/syntax/parser.hpp"
#include "ptx/syntax/printer.hpp"

namespace tilefuzz::gpu {

using Words = std::vector<std::uint32_t>;
using Arguments = std::vector<std::uint64_t>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// In `body`, %a, %b and %c hold the arguments, %t is the thread's index, %mine is %a + 4 * %t, and
// %r0, %d0, %p0 and so on are free. Its lines are line 1 of test.cu unless it says otherwise.
inline std::string kernel_text(const std::string& declarations, const std::string& body,
                               const std::string& target = "sm_90a") {
  return ".version 8.8\n.target " + target + "\n.address_size 64\n.file 1 \"test.cu\"\n" +
         declarations + R"(
    .visible .entry k(.param .u64 k_param_0, .param .u64 k_param_1, .param .u64 k_param_2) {
      .reg .b64 %a, %b, %c, %mine, %d<10>; .reg .b32 %t, %r<10>; .reg .pred %p<10>;
      .loc 1 1 0
      ld.param.u64 %a, [k_param_0]; ld.param.u64 %b, [k_param_1]; ld.param.u64 %c, [k_param_2];
      mov.u32 %t, %tid.x; mad.wide.u32 %mine, %t, 4, %a;
      )" +
         body + "\nret;\n}\n";
}

// "out-of-bounds shared" for the first finding; empty if there is none.
inline std::string verdict_of(const std::vector<Finding>& findings) {
  if (findings.empty()) return "";
  const Finding& first = findings.front();
  const std::string kind(name_of(first.kind));
  return first.space ? kind + " " + std::string(ptx::name_of(*first.space)) : kind;
}

class ExecutorMemory : public ChannelMemory {
 public:
  explicit ExecutorMemory(cpu::GlobalMemory& memory) : memory_(memory) {}

  std::uint64_t allocate(std::size_t size_bytes) override {
    allocated_bytes += size_bytes;
    return memory_.allocate({.bounds = {.size_bytes = size_bytes}});
  }
  Mapped allocate_mapped(std::size_t size_bytes) override {
    const std::uint64_t address = allocate(size_bytes);
    return {cpu::host_pointer(address), address};
  }
  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    ++writes;
    std::memcpy(cpu::host_pointer(address), bytes.data(), bytes.size());
  }
  bool read(std::uint64_t address, std::span<std::byte> bytes) override {
    if (!is_lost) std::memcpy(bytes.data(), cpu::host_pointer(address), bytes.size());
    return !is_lost;
  }

  std::size_t allocated_bytes = 0;
  int writes = 0;
  bool is_lost = false;

 private:
  cpu::GlobalMemory& memory_;
};

// `checker` runs the plain PTX with its own checks. `hardware` runs the guarded PTX, and anything
// that it objects to is an access that the guards let through. Both see the same buffers.
class GuardedKernel : public testing::Test {
 protected:
  explicit GuardedKernel(const std::string& arch = "sm_90a") : target(arch) {}

  std::uint64_t allocate(const shadow::Object& object) {
    const std::uint64_t base = checker.memory().allocate(object);
    hardware.memory().adopt(
        {.bounds = {base, object.bounds.size_bytes + object.bounds.slack_bytes}});
    return base;
  }

  std::uint64_t allocate(std::uint64_t size_bytes, std::string name = "buffer") {
    return allocate({.bounds = {.size_bytes = size_bytes}, .name = std::move(name)});
  }

  std::uint64_t holding(const Words& values) {
    const std::uint64_t address = allocate(values.size() * sizeof values[0]);
    std::memcpy(cpu::host_pointer(address), values.data(), values.size() * sizeof values[0]);
    return address;
  }

  static Words words_at(std::uint64_t address, std::size_t count) {
    Words values(count);
    std::memcpy(values.data(), cpu::host_pointer(address), count * sizeof values[0]);
    return values;
  }

  // A map in global memory of `rows` rows of 16 words, with a box of 4 rows: 256 bytes.
  std::uint64_t tensor_map(std::uint64_t base, std::uint64_t rows) {
    constexpr std::uint32_t kUint32 = 2;
    const shadow::TensorMap map{base, {16, rows}, {4, 64}, {16, 4}, {1, 1}, 2, kUint32};
    TensorMapBytes bytes{};
    cpu::encode_tensor_map(map, bytes.data());
    channel.add_tensor_map(bytes, map);
    const std::uint64_t address = allocate(bytes.size(), "map");
    memory.write(address, bytes);
    return address;
  }

  cpu::Kernel& load_guarded(const std::string& body) {
    GuardedModule guarded =
        guard_module(ptx::parse(kernel_text(declarations, body, target)), options);
    sites = std::make_shared<SiteTable>(std::move(guarded.sites));
    cpu::LoadedModule& module = hardware.load(ptx::parse(ptx::print(guarded.module)));
    channel.attach(sites, cpu::Machine::variable(module, kLinkVariable)->bounds.base);
    return *cpu::Machine::kernel(module, "k");
  }

  void launch_guarded(cpu::Kernel& kernel, Arguments arguments,
                      cpu::LaunchStatus expected = cpu::LaunchStatus::Completed) {
    channel.publish(objects());
    EXPECT_EQ(launch(hardware, kernel, std::move(arguments)), expected);
    const shadow::Observations seen = hardware_journal.take();
    for (const Unchecked& item : seen.unchecked) ADD_FAILURE() << item.what << ": " << item.reason;
    for (const Finding& finding : seen.findings) {
      const bool is_spare = finding.instruction.starts_with("wgmma");  // its harmless descriptor
      if (needs_history(finding.kind) || finding.kind == Kind::Underaligned || is_spare) continue;
      ADD_FAILURE() << finding.instruction << " was let through: " << finding.message;
    }
  }

  std::vector<Finding> take_findings() {
    std::vector<Finding> findings;
    for (LaunchFindings& launch : channel.take_findings(objects())) {
      findings.insert(findings.end(), launch.findings.begin(), launch.findings.end());
    }
    channel.on_idle();
    return findings;
  }

  std::vector<Finding> run_guarded(const std::string& body, Arguments arguments = {}) {
    launch_guarded(load_guarded(body), std::move(arguments));
    return take_findings();
  }

  std::vector<Finding> run_plain(const std::string& body, Arguments arguments = {}) {
    cpu::LoadedModule& module = checker.load(ptx::parse(kernel_text(declarations, body, target)));
    launch(checker, *cpu::Machine::kernel(module, "k"), std::move(arguments));
    checker.unload(module);
    std::vector<Finding> findings = checker_journal.take().findings;
    std::erase_if(findings, [](const Finding& finding) { return needs_history(finding.kind); });
    return findings;
  }

  const shadow::ObjectTable& objects() { return checker.memory().objects(); }

  std::string target;
  std::string declarations;  // at module scope
  GuardOptions options;
  cpu::LaunchConfig config{.block = {32, 1, 1}};

  shadow::Journal checker_journal;
  shadow::Journal hardware_journal;
  cpu::Machine checker{checker_journal, target};
  cpu::Machine hardware{hardware_journal, target};
  ExecutorMemory memory{hardware.memory()};
  Channel channel{memory, std::chrono::milliseconds(2)};
  std::shared_ptr<SiteTable> sites;  // of the last module

 private:
  cpu::LaunchStatus launch(cpu::Machine& machine, cpu::Kernel& kernel, Arguments arguments) {
    arguments.resize(3);
    config.parameters = std::as_bytes(std::span(arguments));
    return machine.launch(kernel, config).status;
  }
};

}  // namespace tilefuzz::gpu
