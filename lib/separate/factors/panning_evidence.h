#pragma once

#include <vector>

#include "separate/factors/place_pool.h"

namespace stemfill {

/// What the panning of a stereo mix says of the ways to split it. Its variance is taken with cells
/// weighted by their power.
class PanningEvidence {
 public:
  /// Both must outlive this.
  PanningEvidence(const std::vector<Grouping>& groupings, const StereoCells& cells);

  /// Whether the groupings find sources that are panned apart, or the image is wide. The trust then
  /// says whether its places tell anything.
  [[nodiscard]] bool tells_places() const;

  /// How far another split into `shares` is borne out as one of whole sources: a + c + 8 d. It
  /// needs a mix that tells_places().
  ///
  ///   a   the correlation of each source's share with the likest one of a grouping, with cells
  ///       weighted by their power: the least over the sources, and the mean over the groupings
  ///   c   the least correlation of two sources' magnitudes over time. The notes of one melody take
  ///       turns
  ///   d   how much more of the panning's variance it explains than any grouping does, as a share
  ///       of all. A split that parts one source and joins two others explains less
  [[nodiscard]] float support_for(const std::vector<Grid>& shares) const;

 private:
  /// The part of the variance that is between the sources' means.
  [[nodiscard]] float explained_by(const std::vector<Grid>& shares) const;

  const std::vector<Grouping>& groupings_;
  const StereoCells& cells_;
  Grid weights_;
  Grid deviations_;
  float variance_;
  float most_explained_ = 0;  // by any grouping
};

}  // namespace stemfill
