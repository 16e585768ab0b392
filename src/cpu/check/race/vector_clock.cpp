#include "cpu/check/race/vector_clock.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace tilefuzz::cpu {
namespace {

bool covers_all(const std::vector<Horizon>& one, const std::vector<Horizon>& other) {
  return one.size() >= other.size() &&
         std::equal(other.begin(), other.end(), one.begin(),
                    [](const Horizon& less, const Horizon& more) { return more.covers(less); });
}

void join_all(std::vector<Horizon>& one, const std::vector<Horizon>& other) {
  if (one.size() < other.size()) one.resize(other.size());
  for (std::size_t slot = 0; slot < other.size(); ++slot) one[slot].join(other[slot]);
}

}  // namespace

void Horizon::join(const Horizon& other) {
  all = std::max(all, other.all);
  lanes = (some > all ? lanes : 0) | (other.some > all ? other.lanes : 0);
  some = lanes == 0 ? 0 : std::max(some, other.some);
  if (lanes == kAllLanes) *this = of(lanes, some);
}

struct VectorClock::Node {
  std::uint32_t block = 0;  // of a leaf, or of any leaf below
  std::uint32_t bit = 0;    // that tells the children apart; 0 in a leaf
  std::array<Link, 2> children;
  std::vector<Horizon> horizons;

  bool spans(std::uint32_t other) const { return (block ^ other) <= (bit == 0 ? 0 : 2 * bit - 1); }
  std::size_t side_of(std::uint32_t other) const { return (other & bit) == 0 ? 0 : 1; }
};

std::span<const Horizon> VectorClock::horizons_of(std::uint32_t block) const {
  const Node* node = root_.get();
  if (node == nullptr) return {};
  while (node->bit != 0) node = node->children[node->side_of(block)].get();
  return node->block == block ? std::span(node->horizons) : std::span<const Horizon>{};
}

VectorClock::Link VectorClock::linked(Link one, Link other) {
  auto parent = std::make_shared<Node>(one->block, std::bit_floor(one->block ^ other->block));
  const std::size_t side = parent->side_of(one->block);
  parent->children[side] = std::move(one);
  parent->children[1 - side] = std::move(other);
  return parent;
}

std::span<Horizon> VectorClock::edit(std::uint32_t block, std::size_t slots) {
  for (Link* link = &root_;; link = &(*link)->children[(*link)->side_of(block)]) {
    if (*link == nullptr || !(*link)->spans(block)) {
      Link leaf = std::make_shared<Node>(block);
      *link = *link == nullptr ? std::move(leaf) : linked(std::move(*link), std::move(leaf));
    } else if (link->use_count() > 1) {
      *link = std::make_shared<Node>(**link);
    }
    if ((*link)->bit != 0) continue;
    std::vector<Horizon>& horizons = (*link)->horizons;
    if (horizons.size() < slots) horizons.resize(slots);
    return horizons;
  }
}

VectorClock::Link VectorClock::joined_leaves(const Link& one, const Link& other) {
  if (covers_all(one->horizons, other->horizons)) return one;
  if (covers_all(other->horizons, one->horizons)) return other;
  auto both = std::make_shared<Node>(*one);
  join_all(both->horizons, other->horizons);
  return both;
}

// Gives back one of its arguments wherever it can, since sharing is what makes the next join quick.
VectorClock::Link VectorClock::joined(const Link& one, const Link& other) {
  if (one == other) return one;
  if (one->bit < other->bit) return joined(other, one);
  if (!one->spans(other->block)) return linked(one, other);
  if (one->bit == 0) return joined_leaves(one, other);

  std::array<Link, 2> children = one->children;
  if (one->bit == other->bit) {
    for (std::size_t side = 0; side < 2; ++side) {
      children[side] = joined(children[side], other->children[side]);
    }
    if (children == other->children) return other;
  } else {
    Link& child = children[one->side_of(other->block)];
    child = joined(child, other);
  }
  if (children == one->children) return one;
  return std::make_shared<Node>(one->block, one->bit, std::move(children));
}

void VectorClock::join_different(const VectorClock& other) {
  if (root_ == nullptr) {
    root_ = other.root_;
  } else if (root_.use_count() == 1 && root_->bit == 0 && other.root_->bit == 0 &&
             root_->block == other.root_->block) {
    join_all(root_->horizons, other.root_->horizons);
  } else {
    root_ = joined(root_, other.root_);
  }
}

}  // namespace tilefuzz::cpu
