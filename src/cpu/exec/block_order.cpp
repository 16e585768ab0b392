#include "cpu/exec/block_order.hpp"

#include <algorithm>
#include <utility>

namespace tilefuzz::cpu {
namespace {

using Nodes = std::vector<std::size_t>;
using Graph = std::vector<Nodes>;

bool ends_block(const ptx::Instruction& instruction) {
  const std::string_view opcode = instruction.opcode();
  return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit";
}

// Debug builds label every line, so only the labels that a branch names start a block.
std::vector<bool> targeted_labels(const ptx::Function& function) {
  std::vector<bool> targeted(function.labels.size());
  for (const ptx::Statement& statement : function.body) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
      for (const ptx::LabelId label : branch_labels(*instruction, function)) targeted[label] = true;
    }
  }
  return targeted;
}

ControlFlow split(const ptx::Function& function) {
  const std::vector<bool> targeted = targeted_labels(function);
  ControlFlow flow{.blocks = {BasicBlock{}}, .block_of_label = Nodes(function.labels.size())};
  for (std::size_t i = 0; i < function.body.size(); ++i) {
    const auto* label = std::get_if<ptx::Label>(&function.body[i]);
    if (label != nullptr && targeted[label->id]) {
      if (flow.blocks.back().begin != i) flow.blocks.push_back({i, i});
      flow.block_of_label[label->id] = flow.blocks.size() - 1;
    }
    flow.blocks.back().end = i + 1;
    const auto* instruction = std::get_if<ptx::Instruction>(&function.body[i]);
    if (instruction != nullptr && ends_block(*instruction)) {
      flow.blocks.back().falls_through = instruction->guard.has_value();
      flow.blocks.push_back({i + 1, i + 1});
    }
  }
  return flow;
}

// A block's fall-through comes last, which keeps it next in the order where nothing forbids that.
Graph successors_of(const ControlFlow& flow, const ptx::Function& function) {
  Graph graph(flow.blocks.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    const BasicBlock& block = flow.blocks[node];
    const auto* last = block.begin == block.end
                           ? nullptr
                           : std::get_if<ptx::Instruction>(&function.body[block.end - 1]);
    if (last != nullptr) {
      for (const ptx::LabelId label : branch_labels(*last, function)) {
        graph[node].push_back(flow.block_of_label[label]);
      }
    }
    if (block.falls_through && node + 1 < graph.size()) graph[node].push_back(node + 1);
  }
  return graph;
}

// Tarjan's strongly connected components, among the nodes that are `open`.
class ComponentFinder {
 public:
  ComponentFinder(const Graph& graph, const std::vector<bool>& open)
      : graph_(graph), open_(open), number_(graph.size(), kUnseen), low_(graph.size()) {}

  // Those that `head` leads to, last first. Each ends with the node by which it was entered.
  std::vector<Nodes> below(std::size_t head) && {
    for (const std::size_t successor : graph_[head]) {
      if (open_[successor] && number_[successor] == kUnseen) search(successor);
    }
    return std::move(components_);
  }

 private:
  static constexpr std::size_t kUnseen = 0;
  static constexpr std::size_t kDone = ~std::size_t{0};

  void enter(std::size_t node) {
    number_[node] = low_[node] = ++seen_;
    stack_.push_back(node);
    path_.emplace_back(node, 0);
  }

  void search(std::size_t start) {
    enter(start);
    while (!path_.empty()) {
      const auto [node, edge] = path_.back();
      if (edge == graph_[node].size()) {
        leave(node);
        continue;
      }
      ++path_.back().second;
      const std::size_t successor = graph_[node][edge];
      if (!open_[successor]) continue;
      if (number_[successor] == kUnseen) enter(successor);
      low_[node] = std::min(low_[node], number_[successor]);
    }
  }

  void leave(std::size_t node) {
    path_.pop_back();
    if (low_[node] != number_[node]) {
      low_[path_.back().first] = std::min(low_[path_.back().first], low_[node]);
      return;
    }
    Nodes& component = components_.emplace_back();
    while (number_[node] != kDone) {
      component.push_back(stack_.back());
      number_[stack_.back()] = kDone;
      stack_.pop_back();
    }
  }

  const Graph& graph_;
  const std::vector<bool>& open_;
  Nodes number_;
  Nodes low_;
  Nodes stack_;
  std::vector<std::pair<std::size_t, std::size_t>> path_;  // a node and its next edge
  std::vector<Nodes> components_;
  std::size_t seen_ = 0;
};

// Bourdoncle's weak topological order: a region's head, then its components, each ordered likewise.
void append_region(const Graph& graph, const Nodes& region, Nodes& order) {
  const std::size_t head = region.back();
  order.push_back(head);
  if (region.size() == 1) return;
  std::vector<bool> open(graph.size());
  for (const std::size_t node : region) open[node] = node != head;
  const std::vector<Nodes> components = ComponentFinder(graph, open).below(head);
  std::for_each(components.rbegin(), components.rend(),
                [&](const Nodes& component) { append_region(graph, component, order); });
}

}  // namespace

std::vector<ptx::LabelId> branch_labels(const ptx::Instruction& instruction,
                                        const ptx::Function& function) {
  if (instruction.operands.empty()) return {};
  const ptx::Operand& last = instruction.operands.back();
  if (last.kind == ptx::Operand::Kind::Label && instruction.is("bra")) return {last.id};
  if (!instruction.is("brx")) return {};
  const auto list =
      std::ranges::find(function.branch_targets, last.name, &ptx::BranchTargets::name);
  return list == function.branch_targets.end() ? std::vector<ptx::LabelId>{} : list->labels;
}

ControlFlow order_blocks(const ptx::Function& function) {
  ControlFlow flow = split(function);
  Nodes entry_last(flow.blocks.size());
  for (std::size_t i = 0; i < entry_last.size(); ++i) entry_last[i] = entry_last.size() - 1 - i;
  append_region(successors_of(flow, function), entry_last, flow.order);
  return flow;
}

}  // namespace tilefuzz::cpu
