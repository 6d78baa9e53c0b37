#pragma once

// Which of the given files are the parts of one mixture. A folder may also hold a submix or the
// song itself, or a clean take, and the mixture may have been coded or mastered after the cut.

#include <optional>
#include <string>
#include <vector>

#include "restore/complete/identification.h"
#include "restore/complete/stem_survey.h"

namespace stemfill {

struct Split {
  /// The parts, and the mixture if it is of use.
  CompleteInputs inputs;
  /// Each part's place among the given stems.
  std::vector<std::size_t> places;
  Identification found{};
  /// Of the parts with their placements undone. It is set if `found` has no cut.
  std::optional<StemSurvey> survey{};
  /// Why a file was left out.
  std::vector<std::string> warnings{};
};

/// The files must have one rate. `masks` may be null.
Split find_split(const CompleteInputs& given, const AudioShape& shape,
                 const CompleteOptions& options, const GivenMasks* masks, const Progress& progress);

}  // namespace stemfill
