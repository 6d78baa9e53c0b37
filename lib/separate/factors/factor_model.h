#pragma once

#include <optional>
#include <vector>

#include "separate/factors/ensemble.h"
#include "separate/factors/psdtf_filter.h"
#include "separate/factors/spatial_model.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// All that NMF and PSDTF learnt about a recording's sources. It splits any block of that
/// recording, frame by frame, so a source stays in its stem and blocks meet without a seam.
class FactorModel {
 public:
  /// Learns spatial covariances, if `training` has two channels.
  FactorModel(const TrainingSet& training, Bands bands, Ensemble ensemble, Index sources);

  /// Adds PSDTF, starting from the one dictionary.
  void learn_psdtf(const TrainingSet& training, const SeparationOptions& options,
                   const Progress& progress);
  /// That of every block.
  [[nodiscard]] const Normalisation& normalisation() const { return normalisation_; }
  /// The bins in a block, if PSDTF was added.
  [[nodiscard]] std::optional<Index> band() const;

  /// Each source's samples in the block. They add up to the recording's. With `binary`,
  /// each bin goes whole, in all channels, to the source that is estimated to be the loudest there.
  [[nodiscard]] std::vector<Samples> stems_of(const AnalysedBlock& block, bool binary,
                                              const Progress& progress) const;

 private:
  struct Analysis {
    std::vector<Grid> activations;  ///< for each dictionary
    std::vector<Grid> masks;        ///< for each source, bins x frames
    Grid magnitudes;
  };

  [[nodiscard]] Analysis analyse(const Spectrograms& spectra) const;

  Bands bands_;
  Ensemble ensemble_;
  Index sources_;
  Normalisation normalisation_;
  std::vector<SpatialCovariance> spatial_;  ///< for each source; empty unless in stereo
  std::optional<PsdtfFilter> psdtf_;
};

}  // namespace stemfill
