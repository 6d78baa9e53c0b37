#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Where a source is between two channels: for each bin f, the Hermitian 2 x 2 matrix R_f in
/// c_ft ~ N(0, v_ft R_f), the full-rank model of Duong, Vincent and Gribonval (2010). Its trace is
/// 2, so v_ft is the source's mean power over the channels.
class SpatialCovariance {
 public:
  /// The identity: diffuse sound.
  explicit SpatialCovariance(Index bins = 0);

  [[nodiscard]] Eigen::Matrix2cf at(Index bin) const;
  /// bins x 4: R_11, R_22, and the real and imaginary parts of R_12.
  [[nodiscard]] const Grid& entries() const { return entries_; }

 private:
  friend class CovarianceEstimator;
  Grid entries_;
};

/// Estimates a SpatialCovariance from frames c_ft of a source and the caller's weights w_ft:
///
///   S_f = sum_t w_ft c_ft c_ft^H
///   T_f = sum_g k_|f-g| S_g / (tr S_g)^compression
///   R_f = (1 - loading) 2 T_f / tr T_f + loading I
///
/// Where there is no sound, R_f is the identity.
class CovarianceEstimator {
 public:
  struct Options {
    /// k_0, k_1 ...: the weights of the bins at each distance.
    std::vector<float> smoothing{1};
    /// From 0, where a bin counts by its power, to 1, where all count alike.
    float compression = 0;
    /// The share of diffuse sound. Above 0 it keeps R_f invertible.
    float loading = 0;
  };

  explicit CovarianceEstimator(Index bins) : sums_(Grid::Zero(bins, 4)) {}

  /// Adds one frame.
  void add(const Eigen::Ref<const Eigen::ArrayXcf>& left,
           const Eigen::Ref<const Eigen::ArrayXcf>& right, const Eigen::Ref<const Signal>& weights);
  /// Adds the frames that another has seen.
  void add(const CovarianceEstimator& other) { sums_ += other.sums_; }

  [[nodiscard]] SpatialCovariance estimate(const Options& options) const;

 private:
  Grid sums_;
};

}  // namespace stemfill
