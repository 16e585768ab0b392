#include "cpu/check/checkers.hpp"

#include "cpu/check/poison/poison_checker.hpp"
#include "cpu/check/protocol/abandoned_waits.hpp"
#include "cpu/check/protocol/counts.hpp"
#include "cpu/check/protocol/divergence.hpp"
#include "cpu/check/protocol/mbarriers.hpp"
#include "cpu/check/race/fragments.hpp"
#include "cpu/check/race/race_checker.hpp"
#include "cpu/check/race/residency.hpp"

namespace tilefuzz::cpu {

std::vector<std::unique_ptr<Checker>> make_history_checkers(const shadow::Scope& scope) {
  std::vector<std::unique_ptr<Checker>> checkers;
  if (scope.has_kind(Kind::BarrierMisuse)) {
    checkers.push_back(std::make_unique<DivergenceChecker>());
    checkers.push_back(std::make_unique<BarrierCountChecker>());
    checkers.push_back(std::make_unique<MbarrierChecker>());
  }
  if (scope.has_kind(Kind::Deadlock)) checkers.push_back(std::make_unique<AbandonedWaitChecker>());
  if (scope.has_kind(Kind::Race)) {
    auto ordering = std::make_unique<Ordering>();
    checkers.push_back(std::make_unique<RaceChecker>(*ordering));
    checkers.push_back(std::make_unique<ResidencyChecker>(*ordering));
    checkers.push_back(std::move(ordering));
    checkers.push_back(std::make_unique<FragmentChecker>());
  }
  if (scope.has_kind(Kind::UninitializedRead))
    checkers.push_back(std::make_unique<PoisonChecker>());
  return checkers;
}

}  // namespace tilefuzz::cpu
