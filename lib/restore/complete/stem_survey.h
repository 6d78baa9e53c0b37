#pragma once

// Tells a separator's stems from clean ones, and what the stems leave of their mixture.

#include <optional>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// What holds for a whole recording.
struct StemSurvey {
  /// What the stems leave of their mixture, below any `cutoff`.
  enum class Residual {
    kNone,           ///< next to nothing, or there is no mixture
    kError,          ///< it lies under the stems, as a separator's error or a codec's noise does
    kMissingSource,  ///< it stands out from them, as the rest of a lone stem does
    kMastering,      ///< it is their sum, filtered and faded, or another mix of them
    kForeign,        ///< the mixture nowhere equals their sum: it has another level, or is another
  };

  /// For each stem, whether a separator made it. The others are clean, or silent.
  std::vector<bool> is_separated;
  Residual residual = Residual::kNone;
  /// In Hz: the stems end here, but the mixture goes on.
  std::optional<double> cutoff{};
  /// A lone stem is quieter than in its mixture all over. It may have been turned down, and must
  /// stay so.
  bool keeps_level = false;
  /// For each stem, whether it shares nothing with the others.
  std::vector<bool> is_apart{};
  /// Whether that is so, or it is a whole source, of which they may hold a part.
  std::vector<bool> is_whole{};

  [[nodiscard]] bool is_clean() const;
  /// Whether the stems can have been cut from the mixture as it is. If not, they get none of it.
  [[nodiscard]] bool fits_mixture() const {
    return residual != Residual::kMastering && residual != Residual::kForeign;
  }
};

/// Reads up to two minutes of the recording, spread evenly. `mixture` may be null.
StemSurvey survey_stems(const AudioSources& stems, const AudioSource* mixture,
                        const AudioShape& shape, const Progress& progress = {});

}  // namespace stemfill
