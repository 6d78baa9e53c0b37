#include "score/estimate_sets.h"

#include "score/stem_names.h"

namespace stemfill {
namespace {

constexpr double kSuspiciousGain = 3;  // dB of mean SIR by which a pairing is clearly better

Eigen::ArrayXXd merits_of(const EstimateSet& set, BssEval& eval) {
  return eval.pairing_merits(std::ssize(*set.references),
                             {set.first, set.first + std::ssize(*set.stems)});
}

/// An estimate that is late and left so resembles nothing, and is treated as silence is.
PairEnergies energies_of(const EstimateSet& set, BssEval& eval, LagPolicy lag) {
  return [&set, &eval, lag](StemPair pair) {
    if ((*set.stems)[pair.estimate].lag != 0 && lag != LagPolicy::kAlign) return Energies();
    return eval.fitted_energies({pair.reference, set.first + pair.estimate});
  };
}

/// No other name shows which words of a lone estimate's are its title, so its sound must agree.
void release_false_name(EstimateSet& set, BssEval& eval, LagPolicy lag) {
  const NamedStems& references = *set.references;
  const NamedStem& lone = set.stems->front();
  const auto reference = find_stem(references, lone.key);
  if (set.stems->size() > 1 || set.is_mixture || references.size() < 2 || !reference ||
      lower_case(lone.name) == lower_case(references[*reference].name) ||
      !may_be_of_title(lone.name, lone.key)) {
    return;
  }
  if (is_of_others({*reference, 0}, std::ssize(references), energies_of(set, eval, lag))) {
    set.matches.release(*reference);
  }
}

void settle_by_name(EstimateSet& set, BssEval& eval, LagPolicy lag) {
  release_false_name(set, eval, lag);
  if (!set.matches.is_settled()) {
    set.matches.settle_if_alike(merits_of(set, eval), energies_of(set, eval, lag));
  }
  // A separator cannot know in which order the references were counted.
  if (set.stems->size() != set.references->size() || !are_only_numbered(names_of(*set.references)))
    return;
  if (const auto rival = rival_pairing(set, eval)) set.matches = rival->matches;
}

}  // namespace

std::vector<EstimateSet> estimate_sets_of(const std::vector<Entry>& entries, Pairing pairing) {
  std::vector<EstimateSet> sets;
  Index first = 0;
  for (const auto& [scenario, summary] : entries) {
    sets.push_back({&scenario.references,
                    &scenario.estimates,
                    first,
                    false,
                    false,
                    {scenario.references, scenario.estimates, pairing}});
    first += std::ssize(scenario.estimates);
  }
  const auto& [references, estimates, baseline, is_mixture, is_duet] = entries.front().scenario;
  if (!baseline.empty()) {
    sets.push_back({&references, &baseline, first, true, is_mixture,
                    is_mixture ? Matches::all_to_one(references, baseline)
                               : Matches(references, baseline, pairing)});
  }
  return sets;
}

void settle(std::vector<EstimateSet>& sets, BssEval& eval, const ScoreOptions& options) {
  for (EstimateSet& set : sets) {
    if (options.pairing == Pairing::kName) {
      settle_by_name(set, eval, options.lag);
    } else if (!set.matches.is_settled()) {
      set.matches.settle(merits_of(set, eval));
    }
  }
}

std::optional<RivalPairing> rival_pairing(const EstimateSet& set, BssEval& eval) {
  const Matches& own = set.matches;
  if (set.is_mixture || (!own.free_references().empty() && !own.free_estimates().empty()))
    return {};
  const Eigen::ArrayXXd merits = merits_of(set, eval);
  Matches best(*set.references, *set.stems, Pairing::kBest);
  best.settle(merits);
  const double gain = best.mean_merit(merits) - own.mean_merit(merits);
  return gain > kSuspiciousGain ? std::optional<RivalPairing>({best, gain}) : std::nullopt;
}

StemPairs pairs_of(std::span<const EstimateSet> sets) {
  StemPairs pairs;
  for (const EstimateSet& set : sets) {
    for (Index reference = 0; reference < std::ssize(*set.references); ++reference) {
      if (const auto estimate = set.matches.estimate_of(reference)) {
        pairs.push_back({reference, set.first + *estimate});
      }
    }
  }
  return pairs;
}

}  // namespace stemfill
