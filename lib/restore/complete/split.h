#pragma once

// Which of the given files are the parts of one mixture. A folder may also hold a submix or the
// song itself, or a clean take, and the mixture may have been coded or mastered after the cut.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "restore/complete/identification.h"
#include "restore/complete/stem_survey.h"

namespace stemfill {

struct Split {
  /// The parts, and the mixture if it is of use.
  CompleteInputs inputs;
  /// Each part's place among the given stems.
  std::vector<Index> places;
  Identification found{};
  /// Of the parts with their placements undone. It is set if `found` has no cut.
  std::optional<StemSurvey> survey{};
  /// Why a file was left out.
  std::vector<std::string> warnings{};

  // These note the `reason`, and leave `found` and `survey` to be worked out again.
  /// `place` is among the given stems.
  void leave_out(Index place, std::string_view reason);
  /// `is_out` has a flag for each part.
  [[nodiscard]] Split without_stems(const std::vector<bool>& is_out, std::string_view reason) const;
  [[nodiscard]] Split without_mixture(std::string_view reason) const;
};

}  // namespace stemfill
