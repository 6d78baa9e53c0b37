#include "score/comparison.h"

#include <algorithm>

#include "score/bss_eval.h"
#include "score/pairing.h"
#include "score/verdict.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr double kSuspiciousGain = 3;  // dB of mean SIR that another pairing must add to be told

/// The estimates or the baseline. Both are fitted in one pass, but paired and judged apart.
struct Entrants {
  const NamedStems* stems;
  Index first;  ///< among all estimates in Signals
  bool is_mixture;
  Matches matches;
};

Signals signals_of(const Scenario& scenario) {
  Signals signals;
  for (const NamedStem& stem : scenario.references) signals.references.push_back(stem.audio);
  for (const NamedStems* stems : {&scenario.estimates, &scenario.baseline}) {
    for (const NamedStem& stem : *stems) signals.estimates.push_back(stem.audio);
  }
  return signals;
}

std::vector<Entrants> entrants_of(const Scenario& scenario, Pairing pairing) {
  const auto& [references, estimates, baseline, is_mixture] = scenario;
  std::vector<Entrants> sets = {{&estimates, 0, false, {references, estimates, pairing}}};
  if (!baseline.empty()) {
    sets.push_back({&baseline, std::ssize(estimates), is_mixture,
                    is_mixture ? Matches::all_to_one(references, baseline)
                               : Matches(references, baseline, pairing)});
  }
  return sets;
}

Eigen::ArrayXXd merits_of(const Entrants& set, BssEval& eval) {
  return eval.pairing_merits().middleCols(set.first, std::ssize(*set.stems));
}

void settle(std::vector<Entrants>& sets, BssEval& eval) {
  for (Entrants& set : sets) {
    if (!set.matches.is_settled()) set.matches.settle(merits_of(set, eval));
  }
}

/// Set after set, in the order of the references.
StemPairs pairs_of(const std::vector<Entrants>& sets, Index references) {
  StemPairs pairs;
  for (const Entrants& set : sets) {
    for (Index reference = 0; reference < references; ++reference) {
      if (const auto estimate = set.matches.estimate_of(reference)) {
        pairs.push_back({reference, set.first + *estimate});
      }
    }
  }
  return pairs;
}

class Comparison {
 public:
  Comparison(const Scenario& scenario, const ScoreOptions& options, ScoreSummary& summary,
             const Progress& progress)
      : scenario_(scenario),
        options_(options),
        summary_(summary),
        signals_(signals_of(scenario)),
        fit_share_(summary.windows.empty() ? 0.9
                   : options.refit         ? 0.1
                                           : 0.5),
        eval_(signals_, options, progress.part(0, fit_share_)),
        sets_(entrants_of(scenario, options.pairing)) {
    const Progress rest = progress.part(fit_share_, 1);
    if (options.pairing != Pairing::kBestPerWindow) settle(sets_, eval_);
    if (!summary.is_median) whole_ = eval_.whole(pairs(sets_), rest.part(0, 0.1));
    if (options.refit) {
      refit_windows(rest);
    } else if (!summary.windows.empty()) {
      windows_ = eval_.windows(pairs(sets_), summary.windows, rest);
    }
  }

  void report() {
    if (options_.pairing == Pairing::kBestPerWindow) adopt_commonest_pairs();
    std::vector<std::optional<StemScores>> stems(scenario_.references.size());
    for (const auto& [reference, scores] : judge(sets_.front())) {
      const NamedStem& stem = scenario_.references[reference];
      stems[reference] = StemScores{stem.name, stem.inputs, scores, {}};
    }
    if (sets_.size() > 1) {
      for (const auto& [reference, scores] : judge(sets_.back())) {
        if (stems[reference]) stems[reference]->baseline = scores;
      }
    }
    for (std::optional<StemScores>& stem : stems) {
      if (!stem) continue;
      std::erase_if(summary_.stems,
                    [&](const StemScores& other) { return other.references == stem->references; });
      summary_.stems.push_back(std::move(*stem));
    }
    for (const Entrants& set : sets_) note_pairing(set);
    if (eval_.edges_ring()) {
      note(
          "ISR, SIR and SAR are too low, here as in museval: its filters ring at the windows' "
          "edges, as they do on band-limited references; use `variant=images` with "
          "`window_size=1s` to avoid that");
    }
  }

 private:
  [[nodiscard]] StemPairs pairs(const std::vector<Entrants>& sets) const {
    return pairs_of(sets, std::ssize(scenario_.references));
  }

  void refit_windows(const Progress& progress) {
    windows_.resize(summary_.windows.size());
    window_pairs_.resize(windows_.size());
    Tally tally(progress, std::ssize(windows_));
    parallel_for(std::ssize(windows_), [&](Index window) {
      BssEval eval(signals_.cut(summary_.windows[window]), options_, tally.waiting());
      std::vector<Entrants> sets = sets_;
      settle(sets, eval);
      window_pairs_[window] = pairs(sets);
      windows_[window] = eval.whole(window_pairs_[window], tally.waiting());
      tally.add();
    });
  }

  void adopt_commonest_pairs() {
    Eigen::ArrayXXd votes =
        Eigen::ArrayXXd::Zero(std::ssize(signals_.references), std::ssize(signals_.estimates));
    for (const StemPairs& chosen : window_pairs_) {
      for (const StemPair pair : chosen) ++votes(pair.reference, pair.estimate);
    }
    for (Entrants& set : sets_) set.matches.settle(votes.middleCols(set.first, set.stems->size()));
  }

  /// The scores of one set, by reference.
  std::map<Index, EstimateScores> judge(const Entrants& set) {
    const StemPairs own = pairs({set});
    const std::size_t first = set.first == 0 ? 0 : pairs({sets_.front()}).size();
    std::vector<Evidence> evidence(own.size());
    for (std::size_t pair = 0; pair < own.size(); ++pair) {
      if (!whole_.empty()) evidence[pair].whole = whole_[first + pair];
      for (const Measurements& window : windows_) {
        evidence[pair].windows.push_back(window[first + pair]);
      }
    }
    if (summary_.is_median && !options_.keep_windows) {
      const Index dropped = drop_silent_windows(evidence);
      if (dropped > 0 && set.first == 0) {
        note("{} of {} windows are left out, because a stem is silent there", dropped,
             windows_.size());
      }
    }
    std::map<Index, EstimateScores> results;
    for (std::size_t pair = 0; pair < own.size(); ++pair) {
      EstimateScores& result = results[own[pair].reference] =
          verdict(evidence[pair], summary_.metrics);
      const auto stem_of = [&](StemPair chosen) -> const NamedStem& {
        return (*set.stems)[chosen.estimate - set.first];
      };
      result.name = stem_of(own[pair]).name;
      result.index = stem_of(own[pair]).inputs.front();
      result.lag = stem_of(own[pair]).lag;
      result.window_indices.assign(windows_.size(), result.index);
      for (std::size_t window = 0; window < window_pairs_.size(); ++window) {
        result.window_indices[window] = stem_of(window_pairs_[window][first + pair]).inputs.front();
      }
    }
    return results;
  }

  void note_pairing(const Entrants& set) {
    const char* kind = set.first == 0 ? "estimate" : "baseline";
    for (const Index reference : set.matches.free_references()) {
      note("the reference {} has no {}", scenario_.references[reference].name, kind);
    }
    for (const Index estimate : set.matches.free_estimates()) {
      note("the {} {} has no reference and is not scored", kind, (*set.stems)[estimate].name);
    }
    if (options_.pairing != Pairing::kName || set.is_mixture || !eval_.is_fitted()) return;
    const Eigen::ArrayXXd merits = merits_of(set, eval_);
    Matches best(scenario_.references, *set.stems, Pairing::kBest);
    best.settle(merits);
    const double gain = best.mean_merit(merits) - set.matches.mean_merit(merits);
    if (set.matches.free_references().empty() && gain > kSuspiciousGain) {
      note(
          "the {} names may be mixed up: another pairing raises the mean SIR by {:.1f} dB; use "
          "`pairing=best` to take it",
          kind, gain);
    }
  }

  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) {
    summary_.notes.push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  const Scenario& scenario_;
  const ScoreOptions& options_;
  ScoreSummary& summary_;
  Signals signals_;
  double fit_share_;
  BssEval eval_;
  std::vector<Entrants> sets_;
  Measurements whole_;
  std::vector<Measurements> windows_;
  std::vector<StemPairs> window_pairs_;  ///< only with `refit`
};

}  // namespace

void compare(const Scenario& scenario, const ScoreOptions& options, ScoreSummary& summary,
             const Progress& progress) {
  Comparison(scenario, options, summary, progress).report();
}

}  // namespace stemfill
