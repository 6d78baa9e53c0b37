#pragma once

#include "plot/axis.h"
#include "report/report.h"

namespace stemfill::report {

/// Pixels that are marked; laid out like a Raster's pictures.
using Marks = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

/// Pixels over a span of time and a logarithmic range of frequencies. Row 0 is the lowest.
struct Raster {
  Interval span;
  int rate;
  Index window_size;
  Index rows;
  Index columns;

  [[nodiscard]] plot::Axis seconds() const;
  [[nodiscard]] plot::Axis hertz() const;

  /// In dB, where a full-scale sine is 0: the mean power over a pixel's frames and the channels, in
  /// the strongest of its bins.
  [[nodiscard]] Grid levels(const Excerpt& audio, const Progress& progress) const;
  /// Every pixel that a region touches.
  [[nodiscard]] Marks cover(const std::vector<Label>& regions) const;
};

}  // namespace stemfill::report
