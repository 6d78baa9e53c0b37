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
  /// KL only, or empty. With these lambda_k the cost is D(V | WH) + sum_kt lambda_k H_kt, so a
  /// basis with a high one is passed over where another fits almost as well.
  Eigen::ArrayXf l1_weights;
  /// The divergence and its settings.
  NmfOptions model;
  /// Each source's r, 3 x sources, if it comes from fit_directional_nmf(). Otherwise empty.
  Grid places{};

  /// Adds bases of one source.
  void append(Grid spectra, Index owner, float l1_weight = 0);

  /// Runs NMF on `magnitudes` from these bases, whose first `fixed` stay as they are, and from
  /// `activations`, or from uniform ones if that is empty.
  [[nodiscard]] Factors fit(const Grid& magnitudes, Index fixed, int iterations,
                            Grid activations = {}, const Progress& progress = {}) const;
  /// KL only. The maximum a posteriori update of the bases from the `first` on, under a Dirichlet
  /// prior whose mode is their column of `originals`, W0, and whose strength alpha_k is a share of
  /// V's sum:
  ///
  ///   w_k <- w_k * ((V / WH) H^T)_k + alpha_k (sum V) w0_k,  scaled to sum to 1
  ///
  /// A basis in heavy use follows the room and the microphone; one that is hardly used stays at W0.
  void adapt(Index first, const Grid& originals, const Eigen::ArrayXf& prior_strengths,
             const Grid& magnitudes, const Grid& activations);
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
