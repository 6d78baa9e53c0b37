#pragma once

#include <vector>

#include "separate/array/fit.h"
#include "separate/bands.h"
#include "separate/training_set.h"
#include "spatial/arrival_times.h"

namespace stemfill {

/// FastMNMF of a whole recording: scales it for the fits, pools them as ArrayPool does, names their
/// sources, and filters its blocks.
class ArrayEnsemble {
 public:
  /// There is a source for each column of the delays. `examples` are of the first, and name them.
  ArrayEnsemble(const std::vector<AudioSources>& examples, const SeparationOptions& options,
                const AudioSource& channels, const StftSettings& stft, const ArrivalTimes& arrivals,
                const Progress& progress);

  [[nodiscard]] Index size() const { return std::ssize(members_); }
  [[nodiscard]] Index rank() const { return members_.front().model.rank(); }
  /// The least of the sources' ArrayPool::trust.
  [[nodiscard]] float least_trust() const { return least_trust_; }
  /// Whether any two sources are trusted enough to be told apart.
  [[nodiscard]] bool parts_any() const { return parts_any_; }
  /// Whether each source is more like its own example than like any other.
  [[nodiscard]] bool matches_examples() const { return matches_examples_; }

  /// Each source's image in a block of the channels, or unless the method was asked for by name,
  /// what its cautious stem adds to an equal share. Only H is fitted again, so a source stays in
  /// its stem.
  [[nodiscard]] std::vector<Samples> stems_of(const Samples& block, const Progress& progress) const;

 private:
  ArrayProblem problem_of(const std::vector<AudioSources>& examples, const AudioSource& channels,
                          const ArrivalTimes& arrivals);
  [[nodiscard]] std::vector<Index> order_of(const Spectrograms& images);

  StftSettings stft_;
  Index sources_;
  Bands bands_;
  Normalisation normalisation_;
  Grid scales_;  // bins x channels: what the spectra are divided by
  std::vector<Grid> example_bases_;
  // The probabilities of each are mixed for the stems, and times its weight.
  std::vector<ArrayFit> members_;
  float least_trust_ = 1;
  bool parts_any_ = true;
  bool matches_examples_ = true;
};

}  // namespace stemfill
