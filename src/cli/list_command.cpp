// tilefuzz list: targets and their axes.

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "campaign/workers/cutlass_targets.hpp"
#include "campaign/workers/own_arch.hpp"
#include "campaign/workers/supervisor.hpp"
#include "cli/commands.hpp"
#include "support/wording.hpp"

namespace tilefuzz::cli {
namespace {

// The comment that the file opens with.
std::string first_comment(const campaign::HarnessFile& file) {
  std::string line;
  if (!file.is_prebuilt()) std::getline(std::ifstream(file.path), line);
  return line.starts_with("// ") ? line.substr(3) : "";
}

std::string traits_text(const search::Target& target) {
  std::vector<std::string> traits = {counted(target.allowed.size(), "point")};
  if (!target.builds.empty()) traits.push_back("builds " + joined(target.builds, ", "));
  if (!target.needed_arch.empty()) traits.push_back("needs " + target.needed_arch);
  if (!target.expected_kind.empty()) {
    traits.push_back(fmt::format(
        "expects {}{}{}{}{}", target.expected_kind, target.expected_space.empty() ? "" : " ",
        target.expected_space, target.expected_place.empty() ? "" : " at ", target.expected_place));
  }
  return joined(traits, "; ");
}

// A harness declares its run-time axes by drawing them, so its first case has to run.
std::vector<search::Draw> run_time_axes(campaign::Session& session,
                                        const campaign::TargetBuild& subject) {
  const search::Target& target = subject.target;
  if (target.allowed.empty()) return {};
  campaign::Supervisor supervisor(session, campaign::cpu_device(session, subject.variant.arch),
                                  subject, {});
  std::vector<search::Draw> draws;
  for (const search::Point point : target.allowed) {
    draws = supervisor.run(target.config_at(point), 0).draws;
    if (!target.suits_arch || supervisor.modules().module_for(point)) break;
  }
  std::erase_if(draws, [&](const search::Draw& draw) { return target.has_axis(draw.axis); });
  return draws;
}

std::string target_text(campaign::Session& session, const campaign::TargetBuild& subject) {
  const search::Target& target = subject.target;
  const std::string comment = first_comment(subject.file);
  std::string text = fmt::format("{}{}{}\n  {}\n", target.name, comment.empty() ? "" : ": ",
                                 printable(comment), traits_text(target));
  const auto add_axis = [&](std::string_view when, std::string_view name,
                            const search::Domain& domain) {
    text += printable(fmt::format("  {:<13} {:<12} {}", when, name, domain.text())) + '\n';
  };
  for (const search::CompileAxis& axis : target.axes) {
    add_axis("compile time", axis.name, search::Domain{axis.values});
  }
  for (const search::Draw& draw : run_time_axes(session, subject)) {
    add_axis("run time", draw.axis, draw.domain);
  }
  return text;
}

}  // namespace

Status list(Invocation& invocation) {
  campaign::Session& session = invocation.session;
  build::Variant variant;
  if (!session.options.arch.empty()) variant.arch = session.options.arch;
  std::vector<std::shared_future<std::vector<campaign::TargetBuild>>> descriptions;
  std::vector<campaign::HarnessFile> files =
      campaign::find_harnesses(session, session.options.operands);
  const std::vector<campaign::LeftOut> left_out =
      campaign::leave_out_cutlass(session.options, files);
  descriptions.reserve(files.size());
  for (const campaign::HarnessFile& file : files)
    descriptions.push_back(campaign::describe(session, file, variant));
  for (const auto& description : descriptions) {
    for (const campaign::TargetBuild& subject : campaign::Session::await(description)) {
      session.console.print(target_text(session, campaign::for_own_arch(session, subject)) + '\n');
    }
  }
  for (const auto& [file, reason] : left_out) {
    session.console.print(
        fmt::format("{}: {}\n  {}\n\n", file.path.stem().string(), first_comment(file), reason));
  }
  session.console.print(
      "Run-time ranges are those of the smallest case; others may have wider ones.\n");
  return Status::Clean;
}

}  // namespace tilefuzz::cli
