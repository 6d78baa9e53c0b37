#pragma once

#include <set>

#include "score/filtering.h"

namespace stemfill {

/// One pair's scores over one span.
struct Measurement {
  Scores scores;
  bool reference_sounds = false;
  bool estimate_sounds = false;
};
/// One for each pair.
using Measurements = std::vector<Measurement>;

/// The ratios of one set of signals, with one fit of the filters, made when it is first needed.
class BssEval {
 public:
  /// `options.variant` must be set. kFilters is quicker if windows() will be called, and gives the
  /// same scores. `fit_progress` follows the fit.
  BssEval(Signals signals, const ScoreOptions& options, Solve wanted, Progress fit_progress = {});

  /// The SIR of the first `references` (rows) with these estimates; the SDR where there is no SIR.
  Eigen::ArrayXXd pairing_merits(Index references, Interval estimates);
  /// Over the whole signals and all channels, from the fit alone.
  Energies fitted_energies(StemPair pair);
  /// The references that the others nearly explain in some channel. There are none before the fit.
  [[nodiscard]] std::set<Index> dependent() const;
  [[nodiscard]] bool is_fitted() const { return !projections_.empty(); }

  Measurements whole(const StemPairs& pairs, const Progress& progress = {});
  /// For each of some equally long spans, with the filters of the whole signals.
  std::vector<Measurements> windows(const StemPairs& pairs, const std::vector<Interval>& spans,
                                    const Progress& progress);

  /// Whether museval's way of cutting windows has spoilt those measured so far. Filters can have
  /// any gain in a band where the references are empty, and a cut fills that band.
  [[nodiscard]] bool edges_ring() const { return edges_ring_; }

 private:
  /// By span, then by pair.
  using EnergyTable = std::vector<std::vector<Energies>>;

  void fit();
  EnergyTable energies(Index part, const StemPairs& pairs, const std::vector<Interval>& spans,
                       const Progress& progress);
  [[nodiscard]] EnergyTable energies_alone(Index part, const StemPairs& pairs,
                                           const std::vector<Interval>& spans,
                                           const Progress& progress) const;
  [[nodiscard]] Scores ratios(Index part, const Energies& energies) const;

  Index taps_;
  bool is_sources_;
  bool sdr_only_;
  SpanEdges edges_;
  bool edges_ring_ = false;
  Solve wanted_;
  Progress fit_progress_;
  /// Scored apart and averaged: each channel for the variant `sources`, otherwise just the signals.
  std::vector<Signals> parts_;
  std::vector<Projection> projections_;
};

}  // namespace stemfill
