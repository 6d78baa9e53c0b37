#pragma once

// NMF of a stereo mix in which each cell also says where it comes from, after the nonnegative
// tensor factorisation with directions of Stein (2014). A cell has the magnitude V and the Stokes
// vector s of its two channels. Source j has an NMF v_j of its own, and a place r_j with |r_j| < 1,
// under which s has the complex angular Gaussian density
//
//   p_j = (1 - |r_j|^2) / (1 - r_j s)^2
//
// That is a full-rank spatial covariance: |r_j| is near 1 for a dry source, and 0 for diffuse
// sound. Source j gets q_j = v_j p_j / sum_i v_i p_i of the cell, and v_j is fitted to V q_j.

#include <cstdint>
#include <vector>

#include "separate/bands.h"
#include "separate/factors/dictionary.h"

namespace stemfill {

/// V and s in each band and frame of two channels.
class StereoCells {
 public:
  StereoCells(const Spectrograms& spectra, const Bands& bands, const Grid& magnitudes);

  [[nodiscard]] Index frames() const { return values_.cols(); }
  /// The number of bands, with padding.
  [[nodiscard]] Index rows() const { return values_.rows() / 4; }
  [[nodiscard]] auto magnitudes() const { return values_.topRows(bands_); }
  /// The first part of s, (|L|^2 - |R|^2) / (|L|^2 + |R|^2). The others have 2 L R* above the line.
  [[nodiscard]] auto panning() const { return values_.middleRows(rows(), bands_); }
  [[nodiscard]] const float* from(Index frame) const { return &values_(0, frame); }

 private:
  Index bands_;
  Grid values_;
};

struct DirectionalFit {
  /// With `places`, and as many bases for each source, in their order.
  Dictionary dictionary;
  Grid activations;
  /// The mean of log(sum_j v_j p_j / sum_j v_j), weighted by sqrt(V): how well the sources' shares
  /// tell where each cell comes from.
  float evidence = 0;
};

/// Starts from each source's `shares` of V. Where all sources are in one place, they stay so.
DirectionalFit fit_directional_nmf(const StereoCells& cells, const std::vector<Grid>& shares,
                                   std::uint64_t seed);

/// Dictionary::activations_in() for the dictionary of such a fit.
Grid directional_activations(const Dictionary& dictionary, const StereoCells& cells);

}  // namespace stemfill
