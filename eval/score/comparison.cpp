#include "score/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "score/estimate_sets.h"
#include "score/verdict.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

Signals signals_of(const std::vector<Entry>& entries) {
  Signals signals;
  const Scenario& shared = entries.front().scenario;
  for (const NamedStem& stem : shared.references) signals.references.push_back(stem.audio);
  if (shared.baseline_is_mixture && shared.references.size() == 1) {  // the rest of it interferes
    signals.references.push_back(
        shared.baseline.front().audio.plus(signals.references.front(), -1));
  }
  for (const Entry& entry : entries) {
    for (const NamedStem& stem : entry.scenario.estimates) signals.estimates.push_back(stem.audio);
  }
  for (const NamedStem& stem : shared.baseline) signals.estimates.push_back(stem.audio);
  return signals;
}

class Comparison {
 public:
  Comparison(const std::vector<Entry>& entries, const ScoreOptions& options,
             const Progress& progress)
      : entries_(entries),
        options_(options),
        plan_(*entries.front().summary),
        signals_(signals_of(entries)),
        fit_share_(plan_.windows.empty() ? 0.9
                   : options.refit       ? 0.1
                                         : 0.5),
        eval_(signals_, options,
              plan_.windows.empty() || options.refit ? Solve::kEnergies : Solve::kFilters,
              progress.part(0, fit_share_)),
        sets_(estimate_sets_of(entries, options.pairing)) {
    const Progress rest = progress.part(fit_share_, 1);
    if (options.pairing != Pairing::kBestPerWindow) {
      settle(sets_, eval_, options);
      if (pairs_of(sets_).empty()) return;
    }
    if (!plan_.is_median) whole_ = eval_.whole(pairs_of(sets_), rest.part(0, 0.1));
    if (options.refit) {
      refit_windows(rest);
    } else if (!plan_.windows.empty()) {
      windows_ = eval_.windows(pairs_of(sets_), plan_.windows, rest);
    }
  }

  void report() {
    if (options_.pairing == Pairing::kBestPerWindow) adopt_commonest_pairs();
    std::map<Index, EstimateScores> baseline;
    if (sets_.back().is_baseline) baseline = judge(sets_.size() - 1);
    note_references();
    const std::vector<std::string> shared_notes = std::exchange(notes_, {});
    for (std::size_t system = 0; system < entries_.size(); ++system) {
      ScoreSummary& summary = *entries_[system].summary;
      for (const auto& [reference, scores] : judge(system)) {
        const NamedStem& stem = (*sets_[system].references)[reference];
        std::erase_if(summary.stems,
                      [&](const StemScores& other) { return other.references == stem.inputs; });
        summary.stems.push_back({stem.name, stem.inputs, scores, {}});
        if (baseline.contains(reference)) summary.stems.back().baseline = baseline[reference];
      }
      std::ranges::move(missed_by(sets_[system]), std::back_inserter(summary.missed));
      note_pairing(sets_[system], *sets_[system].references);
      if (sets_.back().is_baseline) note_pairing(sets_.back(), *sets_[system].references);
      std::ranges::move(std::exchange(notes_, {}), std::back_inserter(summary.notes));
      std::ranges::copy(shared_notes, std::back_inserter(summary.notes));
    }
  }

 private:
  void refit_windows(const Progress& progress) {
    windows_.resize(plan_.windows.size());
    window_pairs_.resize(windows_.size());
    parallel_for(std::ssize(windows_), progress, [&](Index window, const Progress& own) {
      BssEval eval(signals_.cut(plan_.windows[window]), options_, Solve::kEnergies, own);
      std::vector<EstimateSet> sets = sets_;
      settle(sets, eval, options_);
      window_pairs_[window] = pairs_of(sets);
      windows_[window] = eval.whole(window_pairs_[window], own.part(1, 1));
    });
  }

  void adopt_commonest_pairs() {
    Eigen::ArrayXXd votes = Eigen::ArrayXXd::Zero(std::ssize(*sets_.front().references),
                                                  std::ssize(signals_.estimates));
    for (const StemPairs& chosen : window_pairs_) {
      for (const StemPair pair : chosen) ++votes(pair.reference, pair.estimate);
    }
    for (EstimateSet& set : sets_)
      set.matches.settle(votes.middleCols(set.first, set.stems->size()));
  }

  /// The scores of one set, by reference.
  std::map<Index, EstimateScores> judge(std::size_t place) {
    const EstimateSet& set = sets_[place];
    const StemPairs own = pairs_of({&set, 1});
    if (own.empty()) return {};
    const std::size_t first = pairs_of(std::span(sets_).first(place)).size();
    std::vector<Evidence> evidence(own.size());
    for (std::size_t pair = 0; pair < own.size(); ++pair) {
      if (!whole_.empty()) evidence[pair].whole = whole_[first + pair];
      for (const Measurements& window : windows_) {
        evidence[pair].windows.push_back(window[first + pair]);
      }
    }
    if (plan_.is_median && !options_.keep_windows) {
      const Index dropped = drop_silent_windows(evidence);
      if (dropped > 0 && !set.is_baseline) {
        note("{} of {} windows are left out, because a stem is silent there", dropped,
             windows_.size());
      }
    }
    std::map<Index, EstimateScores> results;
    for (std::size_t pair = 0; pair < own.size(); ++pair) {
      EstimateScores& result = results[own[pair].reference] =
          verdict(evidence[pair], plan_.metrics);
      const auto stem_of = [&](StemPair chosen) -> const NamedStem& {
        return (*set.stems)[chosen.estimate - set.first];
      };
      result.name = stem_of(own[pair]).name;
      result.parts = stem_of(own[pair]).inputs;
      result.index = result.parts.front();
      result.lag = stem_of(own[pair]).lag;
      result.window_indices.assign(windows_.size(), result.index);
      for (std::size_t window = 0; window < window_pairs_.size(); ++window) {
        result.window_indices[window] = stem_of(window_pairs_[window][first + pair]).inputs.front();
      }
    }
    return results;
  }

  std::vector<std::string> missed_by(const EstimateSet& set) {
    std::vector<std::string> names;
    if (set.matches.free_estimates().empty()) return names;
    for (const Index reference : set.matches.free_references()) {
      if (eval_.fitted_energies({reference, set.first}).reference > 0) {
        names.push_back((*set.references)[reference].name);
      }
    }
    return names;
  }

  void note_references() {
    if (options_.sdr_only) return;  // these faults leave SDR as it is
    const NamedStems& references = *sets_.front().references;
    std::vector<std::string> names;
    for (const Index reference : eval_.dependent()) {
      names.push_back(reference < std::ssize(references) ? references[reference].name
                                                         : "the rest of the mixture");
    }
    if (!names.empty()) {
      note("SIR means little, since references are nearly copies or mixes of the others: {}",
           fmt::join(names, ", "));
    }
    if (eval_.edges_ring()) {
      note(
          "ISR, SIR and SAR are too low, here as in museval: its filters ring at the windows' "
          "edges, as they do on band-limited references; use `variant=images` with "
          "`window_size=1s` to avoid that");
    }
  }

  /// `references` are those of the set, under one system's names for their sums.
  void note_pairing(const EstimateSet& set, const NamedStems& references) {
    const char* kind = set.is_baseline ? "baseline" : "estimate";
    const std::vector<Index> free = set.matches.free_references();
    for (const Index reference : free) {
      note("the reference {} has no {}", references[reference].name, kind);
    }
    for (const Index estimate : set.matches.free_estimates()) {
      note("the {} {} {}", kind, (*set.stems)[estimate].name,
           free.empty()
               ? "has no reference and is not scored"
               : "resembles no one reference that is left, and is not scored; name it after "
                 "its stem, or `rest` for their sum, or use `pairing=best`");
    }
    if (options_.pairing != Pairing::kName || !eval_.is_fitted()) return;
    if (const auto rival = rival_pairing(set, eval_)) {
      note(
          "the {} names may be mixed up: another pairing {} by {:.1f} dB; use "
          "`pairing=best` to take it",
          kind, options_.sdr_only ? "fits better" : "raises the mean SIR", rival->gain);
    }
  }

  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) {
    notes_.push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  const std::vector<Entry>& entries_;
  const ScoreOptions& options_;
  const ScoreSummary& plan_;  ///< for the metrics and windows, which all entries share
  Signals signals_;
  double fit_share_;
  BssEval eval_;
  std::vector<EstimateSet> sets_;
  Measurements whole_;
  std::vector<Measurements> windows_;
  std::vector<StemPairs> window_pairs_;  ///< only with `refit`
  std::vector<std::string> notes_;
};

}  // namespace

bool can_share_work(const Scenario& one, const Scenario& other) {
  const auto same = [](const NamedStems& left, const NamedStems& right) {
    const auto identity = [](const NamedStem& stem) { return std::tie(stem.inputs, stem.key); };
    return std::ranges::equal(left, right, {}, identity, identity);
  };
  return one.is_duet == other.is_duet && same(one.references, other.references) &&
         same(one.baseline, other.baseline);
}

void compare(const std::vector<Entry>& entries, const ScoreOptions& options,
             const Progress& progress) {
  Comparison(entries, options, progress).report();
}

}  // namespace stemfill
