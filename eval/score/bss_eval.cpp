#include "score/bss_eval.h"

#include <algorithm>

#include "score/dependence.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

std::vector<std::vector<Energies>> projected_energies(const Signals& signals,
                                                      const Projection& projection,
                                                      const StemPairs& pairs,
                                                      const std::vector<Interval>& spans,
                                                      SpanEdges edges, const Progress& progress) {
  if (spans.front().size() < signals.length()) {
    return measure_energies(signals, pairs, spans, edges, &projection, progress);
  }
  // Pair by pair, so that no score depends on which others are asked for.
  std::vector<Energies> sums;
  StemPairs imprecise;
  for (const StemPair pair : pairs) {
    sums.push_back(projection.energies(pair));
    if (!projection.is_precise(pair)) imprecise.push_back(pair);
  }
  if (imprecise.empty()) return {sums};
  const auto measured =
      measure_energies(signals, imprecise, spans, SpanEdges::kCutFirst, &projection, progress)
          .front();
  for (std::size_t pair = 0, next = 0; pair < pairs.size(); ++pair) {
    if (!projection.is_precise(pairs[pair])) sums[pair] = measured[next++];
  }
  return {sums};
}

/// Whether cutting has more than doubled some estimate's artifacts, and by an amount that matters.
bool has_ringing(const std::vector<std::vector<Energies>>& table, const Projection& projection,
                 const StemPairs& pairs) {
  constexpr double kLeastRinging = 0.01;  // of the estimate's energy
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    Energies cut;
    for (const std::vector<Energies>& span : table) cut += span[pair];
    const Energies whole = projection.energies(pairs[pair]);
    const double share = whole.artifacts / whole.estimate;
    if (cut.artifacts / cut.estimate > share + std::max(share, kLeastRinging)) return true;
  }
  return false;
}

}  // namespace

BssEval::BssEval(Signals signals, const ScoreOptions& options, Solve wanted, Progress fit_progress)
    : taps_(options.filter_length),
      is_sources_(options.variant == ScoreVariant::kSources),
      sdr_only_(options.sdr_only),
      edges_(options.variant == ScoreVariant::kMuseval ? SpanEdges::kCutFirst
                                                       : SpanEdges::kContinuous),
      wanted_(wanted),
      fit_progress_(std::move(fit_progress)) {
  if (!is_sources_) {
    parts_.push_back(std::move(signals));
    return;
  }
  for (Index channel = 0; channel < signals.channels(); ++channel) {
    parts_.push_back(signals.channel(channel));
  }
}

void BssEval::fit() {
  for (Index part = std::ssize(projections_); part < std::ssize(parts_); ++part) {
    projections_.emplace_back(parts_[part], taps_, wanted_,
                              fit_progress_.step(part, std::ssize(parts_)));
  }
}

Eigen::ArrayXXd BssEval::pairing_merits(Index references, Interval estimates) {
  fit();
  const bool has_sir = std::ranges::any_of(projections_, &Projection::has_interference);
  Eigen::ArrayXXd merits(references, estimates.size());
  for (Index reference = 0; reference < merits.rows(); ++reference) {
    for (Index estimate = 0; estimate < merits.cols(); ++estimate) {
      std::vector<Scores> scores;
      for (Index part = 0; part < std::ssize(parts_); ++part) {
        scores.push_back(
            ratios(part, projections_[part].energies({reference, estimates.start + estimate})));
      }
      merits(reference, estimate) = mean_scores(scores)[has_sir ? Metric::kSir : Metric::kSdr];
    }
  }
  return merits;
}

Energies BssEval::fitted_energies(StemPair pair) {
  fit();
  Energies sums;
  for (const Projection& projection : projections_) sums += projection.energies(pair);
  return sums;
}

std::set<Index> BssEval::dependent() const {
  std::set<Index> found;
  for (const Projection& projection : projections_) {
    const auto more = dependent_references(projection.correlations());
    found.insert(more.begin(), more.end());
  }
  return found;
}

Measurements BssEval::whole(const StemPairs& pairs, const Progress& progress) {
  return windows(pairs, {{0, parts_.front().length()}}, progress).front();
}

std::vector<Measurements> BssEval::windows(const StemPairs& pairs,
                                           const std::vector<Interval>& spans,
                                           const Progress& progress) {
  std::vector<EnergyTable> tables;
  for (Index part = 0; part < std::ssize(parts_); ++part) {
    tables.push_back(energies(part, pairs, spans, progress.step(part, std::ssize(parts_))));
  }
  std::vector results(spans.size(), Measurements(pairs.size()));
  for (std::size_t span = 0; span < spans.size(); ++span) {
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      Measurement& result = results[span][pair];
      std::vector<Scores> scores;
      for (Index part = 0; part < std::ssize(parts_); ++part) {
        const Energies& sums = tables[part][span][pair];
        scores.push_back(ratios(part, sums));
        result.reference_sounds |= sums.reference > 0;
        result.estimate_sounds |= sums.estimate > 0;
      }
      const Scores mean = mean_scores(scores);
      result.scores = sdr_only_ ? Scores() : mean;
      for (const Metric metric : {Metric::kSdr, Metric::kSiSdr}) {
        result.scores[metric] = mean[metric];
      }
    }
  }
  return results;
}

BssEval::EnergyTable BssEval::energies(Index part, const StemPairs& pairs,
                                       const std::vector<Interval>& spans,
                                       const Progress& progress) {
  if (sdr_only_ && !is_sources_) {
    return measure_energies(parts_[part], pairs, spans, edges_, nullptr, progress);
  }
  if (sdr_only_ && !is_fitted()) return energies_alone(part, pairs, spans, progress);
  fit();
  EnergyTable table =
      projected_energies(parts_[part], projections_[part], pairs, spans, edges_, progress);
  if (edges_ == SpanEdges::kCutFirst) edges_ring_ |= has_ringing(table, projections_[part], pairs);
  return table;
}

// Each pair as if there were no other stem: linear in their number, where the joint fit is cubic.
BssEval::EnergyTable BssEval::energies_alone(Index part, const StemPairs& pairs,
                                             const std::vector<Interval>& spans,
                                             const Progress& progress) const {
  EnergyTable table(spans.size(), std::vector<Energies>(pairs.size()));
  parallel_for(std::ssize(pairs), progress, [&](Index pair, const Progress& own) {
    const Signals alone{{parts_[part].references[pairs[pair].reference]},
                        {parts_[part].estimates[pairs[pair].estimate]}};
    const EnergyTable sums =
        projected_energies(alone, Projection(alone, taps_, wanted_, own.part(0, 0.5)), {{0, 0}},
                           spans, edges_, own.part(0.5, 1));
    for (std::size_t span = 0; span < spans.size(); ++span) table[span][pair] = sums[span].front();
  });
  return table;
}

Scores BssEval::ratios(Index part, const Energies& energies) const {
  Scores scores = is_sources_ ? source_ratios(energies) : image_ratios(energies);
  if (is_fitted() && !projections_[part].has_interference()) scores[Metric::kSir] = kUndefined;
  return scores;
}

}  // namespace stemfill
