#include "cpu/check/race/vector_clock.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>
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
  std::uint32_t leaves = 1;  // below it; an edit does not keep this exact

  bool spans(std::uint32_t other) const { return (block ^ other) <= (bit == 0 ? 0 : 2 * bit - 1); }
  std::size_t side_of(std::uint32_t other) const { return (other & bit) == 0 ? 0 : 1; }
};

struct VectorClock::Deferred {
  std::vector<Link> trees;
  std::uint32_t questions = 0;
  std::vector<Link> replaced;  // leaves whose horizons a caller may still be looking at

  // It joins them in place, so the other clocks that share this need not do so again.
  const Link& join_trees() {
    for (; trees.size() > 1; trees.pop_back()) trees.front() = joined(trees.front(), trees.back());
    return trees.front();
  }
};

const VectorClock::Link* VectorClock::leaf_of(const Link& root, std::uint32_t block) {
  if (root == nullptr) return nullptr;
  const Link* link = &root;
  while ((*link)->bit != 0) link = &(*link)->children[(*link)->side_of(block)];
  return (*link)->block == block ? link : nullptr;
}

void VectorClock::take_from_deferred(std::uint32_t block) const {
  constexpr std::uint32_t kMostQuestionsBeforeJoin = 64;
  if (++deferred_->questions > kMostQuestionsBeforeJoin) deferred_->join_trees();
  for (const Link& tree : deferred_->trees) {
    const Link* theirs = leaf_of(tree, block);
    const Link* own = theirs == nullptr ? nullptr : leaf_of(root_, block);
    if (theirs != nullptr &&
        (own == nullptr || !covers_all((*own)->horizons, (*theirs)->horizons))) {
      if (own != nullptr) deferred_->replaced.push_back(*own);
      root_ = joined(root_, *theirs);
    }
  }
}

std::span<const Horizon> VectorClock::horizons_of(std::uint32_t block) const {
  if (deferred_ != nullptr) take_from_deferred(block);
  const Link* leaf = leaf_of(root_, block);
  return leaf == nullptr ? std::span<const Horizon>{} : (*leaf)->horizons;
}

VectorClock::Link VectorClock::linked(Link one, Link other) {
  auto parent = std::make_shared<Node>(one->block, std::bit_floor(one->block ^ other->block));
  parent->leaves = one->leaves + other->leaves;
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
  const bool one_will_do = covers_all(one->horizons, other->horizons);
  const bool other_will_do = covers_all(other->horizons, one->horizons);
  if (one_will_do && other_will_do) return std::min(one, other);
  if (one_will_do || other_will_do) return one_will_do ? one : other;
  auto both = std::make_shared<Node>(*one);
  join_all(both->horizons, other->horizons);
  return both;
}

// Gives back one of its arguments wherever it can, since sharing is what makes the next join quick.
// Of two that are equal it always takes the same one, so that all clocks come to share that.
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
    if (children == other->children)
      return children == one->children ? std::min(one, other) : other;
  } else {
    Link& child = children[one->side_of(other->block)];
    child = joined(child, other);
  }
  if (children == one->children) return one;
  const std::uint32_t leaves = children[0]->leaves + children[1]->leaves;
  return std::make_shared<Node>(one->block, one->bit, std::move(children), std::vector<Horizon>{},
                                leaves);
}

VectorClock::Deferred& VectorClock::own_deferred() {
  if (deferred_ == nullptr) {
    deferred_ = std::make_shared<Deferred>();
  } else if (deferred_.use_count() > 1) {
    deferred_ = std::make_shared<Deferred>(deferred_->trees);
  }
  return *deferred_;
}

void VectorClock::add_deferred(const VectorClock& other) {
  constexpr std::size_t kMostTrees = 4096;
  if (deferred_ == nullptr) {
    deferred_ = other.deferred_;
    return;
  }
  std::vector<Link>& trees = own_deferred().trees;
  // Joining horizons can lose detail, so the trees keep an order that is the same in every run.
  std::unordered_set<Link> known(trees.begin(), trees.end());
  for (const Link& tree : other.deferred_->trees) {
    if (known.insert(tree).second) trees.push_back(tree);
  }
  if (trees.size() > kMostTrees) join_deferred();
}

void VectorClock::join_deferred() {
  root_ = joined(root_, std::exchange(deferred_, nullptr)->join_trees());
}

void VectorClock::join_different(const VectorClock& other) {
  // The blocks of a cluster join their clocks all the time, and ask about every result.
  constexpr std::uint32_t kMostLeavesToJoinAtOnce = 32;
  if (root_ == nullptr) {
    root_ = other.root_;
  } else if (root_.use_count() == 1 && root_->bit == 0 && other.root_->bit == 0 &&
             root_->block == other.root_->block) {
    join_all(root_->horizons, other.root_->horizons);
  } else if (std::min(root_->leaves, other.root_->leaves) > kMostLeavesToJoinAtOnce) {
    own_deferred().trees.push_back(other.root_);
  } else {
    root_ = joined(root_, other.root_);
  }
}

}  // namespace tilefuzz::cpu
