// What --set and --shard take, one to a line, and the domains that --set then narrows.

#include <cstdint>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "fuzzer.hpp"
#include "search/constraint.hpp"
#include "search/domain.hpp"
#include "search/shard.hpp"

namespace tilefuzz::parsers {
namespace {

using search::Domain;

void narrow(Domain& domain, const search::Constraint& constraint) {
  const Domain before = std::exchange(domain, domain.restricted_to(constraint));
  require(!domain.text().empty(), "a domain can be printed");
  if (domain.empty()) return;
  search::Random random(search::hash_of(constraint.text));
  for (const search::Position position :
       {domain.simplest(), domain.last(), domain.sample(random), domain.sample(random)}) {
    require(position <= domain.last(), "a draw lies in its domain");
    const search::Value value = domain.at(position);
    require(constraint.allows(value), "--set allows every value that is left");
    require(before.at(before.nearest(value)) == value, "--set widens no axis");
  }
}

}  // namespace

void try_input(std::string_view input) {
  std::vector<Domain> domains = {Domain::of_range(INT64_MIN, INT64_MAX),
                                 Domain::of_range(-999, INT64_MAX, 8, 64), Domain::of_range(0, 1),
                                 Domain::of_choices({16, -32, INT64_MIN}),
                                 Domain::of_choices({"half", "cute::Shape<1, 2>", "0.5", 1})};
  std::istringstream lines{std::string(input)};
  for (std::string line; std::getline(lines, line);) {
    if (const auto shard = unless_refused([&] { return search::parse_shard(line); })) {
      require(shard->index >= 1 && shard->index <= shard->count, "a shard is one of its count");
      require(!shard->share_of({0, 1, 2}).empty(), "every shard has a point");
    }
    if (const auto constraint = unless_refused([&] { return search::parse_constraint(line); })) {
      for (Domain& domain : domains) narrow(domain, *constraint);
    }
  }
}

}  // namespace tilefuzz::parsers
