#pragma once

#include "report/spectrogram.h"

namespace stemfill::report {

/// The spectrograms of a section's versions over one span, stacked on a common time axis.
class Panels {
 public:
  Panels(const Section& section, const Raster& raster, const Progress& progress);

  /// In dB.
  [[nodiscard]] float loudest() const;

  [[nodiscard]] const Marks& holes() const { return holes_; }

  /// With `top` dB at the bright end of the scale. Without `outlined` these are the panels that are
  /// played, and get the cursor and click targets that the page's script looks for.
  [[nodiscard]] std::string svg(double top, std::optional<Interval> outlined = {}) const;

 private:
  const Section& section_;
  Raster raster_;
  std::vector<Grid> levels_;
  Marks holes_;
};

}  // namespace stemfill::report
