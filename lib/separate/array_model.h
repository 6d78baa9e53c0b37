#pragma once

#include <optional>
#include <vector>

#include "separate/splitter.h"
#include "separate/training_set.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

struct ArrayRequest {
  const AudioSource& mixture;
  /// Frames of the mixture at a short window, which is `short_size` long.
  const TrainingSet& glimpse;
  Index short_size;
  /// The examples of the first sources, which then name them.
  const std::vector<AudioSources>& examples;
  Index sources;
  const SeparationOptions& options;
};

/// Separation by FastMNMF or ILRMA, where the options ask for that. If they name no model, it is
/// used where the channels differ and are not a studio mix, and where any examples clearly belong
/// to one source each. Otherwise there is no result.
std::optional<Splitter> learn_array(const ArrayRequest& request, SeparationSummary& summary,
                                    const Progress& progress);

}  // namespace stemfill
