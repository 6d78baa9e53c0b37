#pragma once

#include <vector>

#include "separate/scene.h"

namespace stemfill {

/// Where each source sits between two channels: in each bin, a 2 x 2 spatial covariance (Duong,
/// Vincent and Gribonval, 2010). With it the Wiener filter also cancels between the channels, which
/// a mask cannot. Where sources share a place it is the mask.
class StereoImage {
 public:
  /// `masks` give each source's share of the power of `scene`, whose bins are `bin_spacing` Hz
  /// apart.
  StereoImage(const Scene& scene, const std::vector<Grid>& masks, double bin_spacing);

  /// The part of a scene of the same recording that belongs to each source.
  [[nodiscard]] std::vector<Scene> split(const Scene& scene, const std::vector<Grid>& masks) const;

  /// In one bin, E[x x^H] for the two channels x of a source of power 1.
  [[nodiscard]] Eigen::Matrix2cf covariance(Index source, Index bin) const;

 private:
  void refine(const Scene& scene, const std::vector<Grid>& masks, Index reach);

  /// For each source, bins x 4: the left and right powers, and the cross term's two parts.
  std::vector<Grid> covariances_;
};

}  // namespace stemfill
