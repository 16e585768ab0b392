// Runs a few lines of PTX as a kernel on the executor.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "cpu/memory/tensor_map.hpp"
#include "cpu/run/machine.hpp"
#include "ptx/syntax/parser.hpp"

namespace tilefuzz::cpu {

using Words = std::vector<std::uint32_t>;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class KernelTest : public testing::Test {
 protected:
  explicit KernelTest(const std::string& arch = kDefaultArch)
      : machine(journal, arch), target(arch) {}

  // In `body`, %a, %b and %c hold the arguments, %t is the thread's index, %mine is %a + 4 * %t,
  // and %r0, %d0, %p0 and so on are free.
  LaunchStatus run(const std::string& body, std::vector<std::uint64_t> arguments = {}) {
    LoadedModule& module = machine.load(ptx::parse(module_text(body)));
    arguments.resize(3);
    config.parameters = std::as_bytes(std::span(arguments));
    const LaunchStatus status = machine.launch(*Machine::kernel(module, "k"), config).status;
    seen = journal.take();
    return status;
  }

  // For a kernel that is correct.
  void run_clean(const std::string& body, std::vector<std::uint64_t> arguments = {}) {
    EXPECT_EQ(run(body, std::move(arguments)), LaunchStatus::Completed);
    for (const Finding& finding : seen.findings) ADD_FAILURE() << finding.message;
    for (const Unchecked& unchecked : seen.unchecked) ADD_FAILURE() << unchecked.reason;
  }

  // "out-of-bounds shared" for the first finding; empty if there is none.
  std::string verdict(const std::string& body, std::vector<std::uint64_t> arguments = {}) {
    run(body, std::move(arguments));
    if (!seen.unchecked.empty()) return "unchecked: " + seen.unchecked[0].reason;
    if (seen.findings.empty()) return "";
    const std::string kind(name_of(finding().kind));
    return finding().space ? kind + " " + std::string(ptx::name_of(*finding().space)) : kind;
  }

  const Finding& finding() const { return seen.findings.at(0); }

  std::uint64_t allocate(std::uint64_t size_bytes, std::string name = "buffer") {
    return machine.memory().allocate(
        {.bounds = {.size_bytes = size_bytes}, .name = std::move(name)});
  }

  std::uint64_t holding(const Words& values) {
    const std::uint64_t address = allocate(values.size() * sizeof values[0]);
    std::memcpy(host_pointer(address), values.data(), values.size() * sizeof values[0]);
    return address;
  }

  static Words words_at(std::uint64_t address, std::size_t count) {
    Words values(count);
    std::memcpy(values.data(), host_pointer(address), count * sizeof values[0]);
    return values;
  }

  template <typename Rule>
  static Words table(std::uint32_t count, Rule rule) {
    Words values;
    for (std::uint32_t i = 0; i < count; ++i) values.push_back(rule(i));
    return values;
  }

  static Words counting(std::uint32_t count, std::uint32_t first = 0) {
    return table(count, [=](std::uint32_t i) { return first + i; });
  }

  // What each thread of a correct kernel leaves in %r0.
  Words results(const std::string& body, std::uint64_t b = 0, std::uint64_t c = 0) {
    const std::uint64_t threads = volume(config.block) * volume(config.grid);
    const std::uint64_t output = allocate(threads * sizeof(std::uint32_t));
    run_clean(body + R"(
      mov.u32 %r9, %ctaid.x; mov.u32 %r8, %ntid.x; mul.lo.u32 %r9, %r9, %r8;
      mad.wide.u32 %d9, %r9, 4, %mine; st.global.u32 [%d9], %r0;)",
              {output, b, c});
    return words_at(output, threads);
  }

  shadow::Journal journal;
  Machine machine;
  LaunchConfig config{.block = {32, 1, 1}};
  std::string target;
  std::string declarations;  // at module scope
  std::string directives;    // of the kernel, such as .maxntid
  shadow::Observations seen;

 private:
  std::string module_text(const std::string& body) const {
    return ".version 8.7\n.target " + target + "\n.address_size 64\n" + declarations + R"(
      .visible .entry k(.param .u64 k_param_0, .param .u64 k_param_1, .param .u64 k_param_2))" +
           directives + R"( {
        .reg .b64 %a, %b, %c, %mine, %d<10>; .reg .b32 %t, %r<10>; .reg .pred %p<10>;
        ld.param.u64 %a, [k_param_0]; ld.param.u64 %b, [k_param_1]; ld.param.u64 %c, [k_param_2];
        mov.u32 %t, %tid.x; mad.wide.u32 %mine, %t, 4, %a;
        )" +
           body + "\nret;\n}\n.file 1 \"test.cu\"\n";
  }
};

}  // namespace tilefuzz::cpu
