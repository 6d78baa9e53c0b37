#pragma once

#include <vector>

#include "stemfill/factor/nmf.h"

namespace stemfill {

/// Spectra that each belong to a source, and the divergence under which they explain a recording.
struct Dictionary {
  /// Bands x rank; each column sums to 1. Powers for Itakura-Saito and Student's t, else
  /// magnitudes.
  Grid bases;
  /// The source of each basis.
  std::vector<Index> owners;
  /// KL only, or empty. Using a basis costs this share of its mass on top of the divergence, so
  /// that it is passed over where another fits almost as well.
  Eigen::ArrayXf surcharges;
  /// The divergence and its settings.
  NmfOptions model;
  /// How much each source's share counts where dictionaries are averaged; empty is 1 for all.
  Eigen::ArrayXf votes;

  /// Adds bases of one source.
  void append(Grid spectra, Index owner, float surcharge = 0);

  /// Runs NMF on `magnitudes` from these bases, whose first `fixed` stay as they are, and from
  /// `activations`, or from even ones if that is empty.
  [[nodiscard]] Factors fit(const Grid& magnitudes, Index fixed, int iterations,
                            Grid activations = {}, const Progress& progress = {}) const;
  /// KL only. Each leading basis becomes the mass that it explains in `magnitudes`, plus its column
  /// of `originals` at a mass of its anchor times theirs. A basis in heavy use follows the room and
  /// the microphone; one that is hardly used stays put.
  void adapt(const Grid& originals, const Eigen::ArrayXf& anchors, const Grid& magnitudes,
             const Grid& activations);
  /// How strongly each basis sounds in each frame. Frames do not affect one another.
  [[nodiscard]] Grid activations_in(const Grid& magnitudes) const;
  /// Each source's share of the modelled magnitude, bands x frames.
  [[nodiscard]] std::vector<Grid> shares(const Grid& activations, Index sources) const;
};

/// Whether a divergence is applied to powers, and not to magnitudes.
bool models_power(Divergence divergence);
/// What it is applied to.
Grid data_for(Divergence divergence, const Grid& magnitudes);

/// Scales each basis to sum to 1, and its activations, if there are any, to match.
void normalise(Factors& factors);

}  // namespace stemfill
