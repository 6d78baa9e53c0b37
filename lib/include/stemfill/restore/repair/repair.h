#pragma once

// Repair of clipping, dropouts and marked regions:
//
//   const Diagnosis found = diagnose(source, options);
//   repair(source, found.faults, sink);
//
// Samples away from any fault come out bit for bit. Restored peaks may pass full scale.

#include <string>

#include "stemfill/core/progress.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

enum class Search { kAll, kClipping, kDropouts, kNone };
inline constexpr Names<Search, 4> kSearchNames{{{"all", Search::kAll},
                                                {"clipping", Search::kClipping},
                                                {"dropouts", Search::kDropouts},
                                                {"none", Search::kNone}}};

struct RepairOptions {
  /// What to discard and rebuild, or to declip if it is labelled so; see fault.h.
  std::optional<std::vector<Label>> regions;
  /// The damage to repair without a label. Unset: all, or with `regions` none, so that a finding
  /// whose label was deleted is left alone.
  std::optional<Search> find;
};

struct Diagnosis {
  /// In order of their start.
  Faults faults;
  /// What the user should know, such as that a region is too long to rebuild.
  std::vector<std::string> warnings;
};

struct RepairSummary {
  /// What the user should know, such as that there was nothing to repair.
  std::vector<std::string> warnings;
};

/// Finds what is to be repaired. Throws if a label does not fit the recording.
Diagnosis diagnose(const AudioSource& source, const RepairOptions& options = {},
                   const Progress& progress = {});

/// Writes the recording with these `faults` repaired; they come from diagnose(), all or some.
RepairSummary repair(const AudioSource& source, const Faults& faults, AudioSink& sink,
                     const Progress& progress = {});

}  // namespace stemfill
