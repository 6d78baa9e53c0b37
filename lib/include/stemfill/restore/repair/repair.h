#pragma once

// Repair of clipping, dropouts, clicks and marked regions:
//
//   const Diagnosis found = diagnose(source, options);
//   repair(source, found.faults, sink);
//
// Samples away from any fault come out bit for bit. Restored peaks may pass full scale.

#include <string>

#include "stemfill/core/progress.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// kAll is clipping and dropouts. Clicks are sought only on request, since some music is made of
/// them.
enum class Search { kAll, kClipping, kDropouts, kNone, kClicks, kAllAndClicks };
inline constexpr Names<Search, 6> kSearchNames{{{"all", Search::kAll},
                                                {"clipping", Search::kClipping},
                                                {"dropouts", Search::kDropouts},
                                                {"clicks", Search::kClicks},
                                                {"all+clicks", Search::kAllAndClicks},
                                                {"none", Search::kNone}}};

struct RepairOptions {
  /// What to discard and rebuild, or to declip if it is labelled so; see fault.h.
  std::optional<std::vector<Label>> regions;
  /// The damage to repair without a label. Unset: all, or with `regions` none, so that a finding
  /// whose label was deleted is left alone.
  std::optional<Search> find;
  /// The level at which the recording clipped, on both sides: a sample value if it is positive, and
  /// otherwise in dBFS. Unset: each rail is found.
  std::optional<double> clip_level{};
  /// Possible dropouts and possible clipping are repaired too.
  bool repairs_doubtful = false;
};

struct Diagnosis {
  /// In order of their start.
  Faults faults;
  /// Possible dropouts and possible clipping, which are left alone. In order of their start.
  Faults doubtful;
  /// What the user should know, such as that a region is too long to rebuild.
  std::vector<std::string> warnings;
};

struct RepairSummary {
  /// The largest magnitude in the output, if that is a restored sample beyond full scale.
  std::optional<double> overload;
  /// What the user should know, such as that there was nothing to repair.
  std::vector<std::string> warnings;
};

/// Finds what is to be repaired. Throws if a label does not fit the recording.
Diagnosis diagnose(const AudioSource& source, const RepairOptions& options = {},
                   const Progress& progress = {});

/// Writes the recording with these `faults` repaired; they come from diagnose(), all or some.
RepairSummary repair(const AudioSource& source, const Faults& faults, AudioSink& sink,
                     const Progress& progress = {});

/// The warning for RepairSummary::overload, with the gain that would make the audio fit. It is not
/// among the summary's own, since the sink may apply that gain.
std::string describe_overload(double peak);

}  // namespace stemfill
