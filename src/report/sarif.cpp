#include "report/sarif.hpp"

#include <fmt/core.h>
#include <uriparser/Uri.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>

#include "report/checks.hpp"
#include "report/kind_guide.hpp"
#include "report/source_tree.hpp"
#include "report/text.hpp"
#include "report/verdict.hpp"
#include "support/files.hpp"
#include "support/wording.hpp"

namespace tilefuzz::report {
namespace {

constexpr std::string_view kSarifSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kRootId = "SRCROOT";

// The entries of one fault: a sweep has one for each cell that shows it.
using Occurrences = std::vector<const Entry*>;

std::string uri_of(const std::string& path) {
  std::string uri(sizeof "file://" + 3 * path.size(), '\0');  // the size that uriparser asks for
  uriUnixFilenameToUriStringA(path.c_str(), uri.data());
  uri.resize(uri.find('\0'));
  return uri;
}

// In a message, square brackets would start a link (SARIF 2.1.0, 3.11.6): "a[0, 1](x)".
Json message_json(std::string_view text) {
  std::string plain(text);
  for (std::size_t at = 0; (at = plain.find("](", at)) != std::string::npos;) {
    plain.insert(++at, " ");
  }
  return {{"text", plain}};
}

std::vector<Occurrences> faults_in(const Report& report) {
  std::vector<Occurrences> faults;
  std::map<std::pair<std::string, std::string>, std::size_t> indices;
  for (const Entry& entry : report.entries) {
    const auto [index, is_new] =
        indices.try_emplace({entry.target, identity_of(entry.diagnosis.finding)}, faults.size());
    if (is_new) faults.emplace_back();
    faults[index->second].push_back(&entry);
  }
  return faults;
}

std::string description_of(const Occurrences& occurrences) {
  const Entry& entry = *occurrences.front();
  const Finding& finding = entry.diagnosis.finding;
  std::vector<std::string> lines = {fmt::format("{}: {}", headline_of(finding), finding.message)};
  if (!finding.cure.empty()) lines.push_back("cure: " + finding.cure);
  std::ranges::move(configuration_lines(entry), std::back_inserter(lines));
  std::vector<std::string> variants;
  for (const Entry* occurrence : occurrences) {
    variants.push_back(occurrence->build + ' ' + occurrence->arch);
  }
  lines.push_back("seen in: " + joined(variants, ", "));
  if (!entry.replay_arguments.empty()) lines.push_back("replay: " + replay_command(entry));
  for (std::string& line : lines) line = printable(line);
  return joined(lines, "\n");
}

// The fingerprint uses the text of the lines and not their numbers, so that it survives edits
// elsewhere in the file. Template arguments are left out, since they change with the smallest case.
std::uint64_t fingerprint_of(const Entry& entry) {
  const Finding& finding = entry.diagnosis.finding;
  const std::vector<std::string>& source = entry.diagnosis.source_lines;
  std::string text = fmt::format("{} {} {} {}", name_of(finding.kind),
                                 finding.space ? ptx::name_of(*finding.space) : "", entry.target,
                                 finding.kernel.substr(0, finding.kernel.find('<')));
  for (std::size_t i = 0; i < finding.stack.size(); ++i) {
    const std::filesystem::path file = finding.stack[i].file;
    if (file.empty() || is_toolchain_header(file)) continue;
    text += fmt::format(" {}:{}", file.filename().string(), i < source.size() ? source[i] : "");
  }
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return search::hash_of(text);
}

class SarifRun {
 public:
  explicit SarifRun(const Report& report) : report_(report), tree_(report) {}

  Json json() {
    Json results = Json::array();
    for (const Occurrences& fault : faults_in(report_)) results.push_back(result_json(fault));
    Json rules = Json::array();
    for (const Kind kind : rules_) rules.push_back(rule_json(kind));
    return {{"tool",
             {{"driver", {{"name", "tilefuzz"}, {"version", TILEFUZZ_VERSION}, {"rules", rules}}}}},
            {"invocations", Json::array({invocation_json()})},
            {"originalUriBaseIds", {{kRootId, {{"uri", uri_of(tree_.root() / "")}}}}},
            {"results", results},
            {"properties",
             {{"device", report_.device},
              {"arch", report_.arch},
              {"cases", report_.cases.value_or(1)},
              {"launches", report_.launches}}}};
  }

 private:
  static Json rule_json(Kind kind) {
    const KindGuide guide = guide_to(kind);
    return {{"id", name_of(kind)},
            {"shortDescription", {{"text", guide.meaning}}},
            {"fullDescription", {{"text", guide.meaning}}},
            {"help", {{"text", guide.advice}}},
            {"defaultConfiguration", {{"level", name_of(severity_of(kind))}}}};
  }

  std::size_t rule_index(Kind kind) {
    if (std::ranges::count(rules_, kind) == 0) rules_.push_back(kind);
    return std::ranges::find(rules_, kind) - rules_.begin();
  }

  Json location_json(const Frame& frame) const {
    Json location = Json::object();
    if (!frame.file.empty()) {
      Json& physical = location["physicalLocation"];
      const std::optional<std::string> relative = tree_.relative_name(frame.file);
      physical["artifactLocation"] = {{"uri", uri_of(relative.value_or(frame.file))}};
      if (relative) physical["artifactLocation"]["uriBaseId"] = kRootId;
      if (frame.line > 0) physical["region"] = {{"startLine", frame.line}};
    }
    if (!frame.function.empty()) {
      location["logicalLocations"].push_back({{"name", frame.function}, {"kind", "function"}});
    }
    return location;
  }

  // GitHub refuses a whole upload if one result has no file, so a failed program has a stand-in.
  Frame primary_frame(const Entry& entry) const {
    const Finding& finding = entry.diagnosis.finding;
    for (const std::vector<Frame>* stack : {&finding.stack, &finding.launched_at}) {
      if (const auto index = tree_.own_frame(*stack)) return (*stack)[*index];
    }
    if (!entry.crash_file.empty()) return {.file = entry.crash_file, .function = finding.kernel};
    return {.file = report_.program.empty() ? "program" : report_.program,
            .function = finding.kernel};
  }

  // Adds the finding's stacks, and a related location for each but its own.
  void add_places(const Finding& finding, Json& result) const {
    const auto add_stack = [&](const std::string& label, const std::vector<Frame>& stack) {
      Json frames = Json::array();
      for (const Frame& frame : stack) frames.push_back({{"location", location_json(frame)}});
      result["stacks"].push_back({{"message", message_json(label)}, {"frames", frames}});
    };
    const auto add_related = [&](const std::string& label, const std::vector<Frame>& stack) {
      const std::optional<std::size_t> index = tree_.own_frame(stack);
      if (!index) return;
      Json location = location_json(stack[*index]);
      location["id"] = result["relatedLocations"].size() + 1;
      location["message"] = message_json(label);
      // GitHub shows only the related locations that the message links to.
      result["message"]["text"].get_ref<std::string&>() +=
          fmt::format("\n{} at [line {}]({})", location["message"]["text"].get<std::string>(),
                      stack[*index].line, location["id"].get<int>());
      result["relatedLocations"].push_back(std::move(location));
      add_stack(label, stack);
    };
    if (!finding.stack.empty()) add_stack("the fault", finding.stack);
    for (const RelatedPlace& place : finding.related) add_related(place.label, place.stack);
    if (finding.object) {
      add_related("allocated", finding.object->allocated_at);
      add_related("freed", finding.object->freed_at);
    }
    add_related("launched", finding.launched_at);
  }

  Json result_json(const Occurrences& occurrences) {
    const Entry& entry = *occurrences.front();
    const Finding& finding = entry.diagnosis.finding;
    const bool is_expected = counts_as_expected(report_, entry);
    const std::uint64_t fingerprint = fingerprint_of(entry);
    Json result = {{"ruleId", name_of(finding.kind)},
                   {"ruleIndex", rule_index(finding.kind)},
                   {"level", is_expected ? "note" : name_of(severity_of(finding))},
                   {"message", message_json(description_of(occurrences))},
                   {"locations", Json::array({location_json(primary_frame(entry))})}};
    add_places(finding, result);
    result["partialFingerprints"]["tilefuzz/v1"] =
        fmt::format("{:016x}:{}", fingerprint, ++fingerprint_uses_[fingerprint]);
    if (is_expected) {
      result["suppressions"].push_back(
          {{"kind", "inSource"}, {"justification", "the target expects this finding"}});
    }
    if (!entry.target.empty()) {
      result["properties"] = {{"target", entry.target},
                              {"config", search::json_of(entry.config)},
                              {"crash_file", entry.crash_file}};
    }
    return result;
  }

  Json invocation_json() const {
    Json notifications = Json::array();
    const auto notify = [&](const char* level, const std::string& text) {
      notifications.push_back({{"level", level}, {"message", message_json(printable(text))}});
    };
    for (const std::string& target : report_.missed) notify("error", missed_text(target));
    for (const Unchecked& item : report_.unchecked) {
      notify("warning", fmt::format("unchecked: {}: {}{}{}", item.what, item.reason,
                                    item.remedy.empty() ? "" : "; ", item.remedy));
    }
    for (const Replay& replay : report_.replays) {
      // The other verdicts either pass, or come with a result.
      const bool is_stale = replay.verdict == ReplayVerdict::Stale;
      if (!is_stale && replay.verdict != ReplayVerdict::Suppressed) continue;
      notify(is_stale ? "warning" : "note",
             fmt::format("{}: {}: {}", name_of(replay.verdict), replay.file, replay.detail));
    }
    for (const std::string& note : report_.notes) notify("note", note);
    // A run with errors did its work, and a viewer may drop the results of one that did not.
    return {{"executionSuccessful", verdict_of(report_) != Verdict::Incomplete},
            {"toolExecutionNotifications", notifications}};
  }

  const Report& report_;
  SourceTree tree_;
  std::vector<Kind> rules_ = checked_kinds(report_);
  std::map<std::uint64_t, int> fingerprint_uses_;  // two faults may lie on lines that read alike
};

}  // namespace

std::string sarif_text_of(const Report& report) {
  const Json log = {{"$schema", kSarifSchema},
                    {"version", "2.1.0"},
                    {"runs", Json::array({SarifRun(report).json()})}};
  return to_text(log, 2) + '\n';
}

bool is_own_sarif(const std::string& text) {
  // The results are dropped as they are read, so a large log takes no more memory.
  constexpr int kDepthOfToolName = 5;
  const auto keeps = [](int depth, Json::parse_event_t, const Json& parsed) {
    return depth <= kDepthOfToolName && parsed != "results";
  };
  const Json log = Json::parse(text, keeps, /*allow_exceptions=*/false);
  const Json::json_pointer tool_name("/runs/0/tool/driver/name");
  return log.is_object() && log.contains(tool_name) && log[tool_name] == "tilefuzz" &&
         log["runs"].size() == 1;
}

}  // namespace tilefuzz::report
