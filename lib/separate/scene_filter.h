#pragma once

#include <optional>
#include <vector>

#include "separate/covariance_filter.h"
#include "separate/spatial_model.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// All that was learnt about a recording's sources. It splits any passage of that recording, frame
/// by frame, so a source stays in its stem and passages meet without a seam.
class SceneFilter {
 public:
  /// Learns spatial covariances, if `survey` has two channels.
  SceneFilter(const Survey& survey, Bands bands, std::vector<Dictionary> dictionaries,
              Index sources);

  /// Adds PSDTF, starting from the one dictionary.
  void learn_covariances(const Survey& survey, const SeparationOptions& options,
                         const Progress& progress);
  /// That of every passage.
  [[nodiscard]] const Levelling& levelling() const { return levelling_; }
  /// The bins in a block, if PSDTF was added.
  [[nodiscard]] std::optional<Index> band() const;

  /// Each source's samples in the passage. They add up to the recording's. With `binary`,
  /// each bin goes whole, in all channels, to the source that is estimated to be the loudest there.
  [[nodiscard]] std::vector<Samples> stems_of(const Passage& passage, bool binary,
                                              const Progress& progress) const;

 private:
  struct Analysis {
    std::vector<Grid> activations;  ///< for each dictionary
    std::vector<Grid> masks;        ///< for each source, bins x frames
    Grid magnitudes;
  };

  [[nodiscard]] Analysis analyse(const Scene& scene) const;

  Bands bands_;
  std::vector<Dictionary> dictionaries_;
  Index sources_;
  Levelling levelling_;
  std::vector<SpatialCovariance> spatial_;  ///< for each source; empty unless in stereo
  std::optional<CovarianceFilter> covariances_;
};

}  // namespace stemfill
