#pragma once

#include <string>
#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// What is known of the sources, apart from the mixture.
struct Guidance {
  /// For each source, the magnitudes of its examples.
  std::vector<Grid> examples;
  /// Of the stems. If there is one more than there are sources, it takes what they do not cover.
  std::vector<std::string> names;
  StftSettings stft;
  int rate = 0;

  [[nodiscard]] bool has_rest() const { return names.size() > examples.size(); }
};

}  // namespace stemfill
