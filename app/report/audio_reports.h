#pragma once

// Reports of the commands that write audio. Every source has to outlive its report.

#include "report/report.h"
#include "stemfill/io/labels.h"

namespace stemfill::report {

/// Each stem as it came and as it was completed.
Report completion_report(const AudioSources& stems, const AudioSources& completed, bool has_holes);

/// Each stem beside the mixture.
Report separation_report(const AudioSource& mixture, const AudioSources& stems,
                         const std::vector<std::string>& names);

/// Each track with and without its bleed.
Report bleed_report(const AudioSources& tracks, const AudioSources& cleaned);

/// The recording before and after, with its `faults` listed and marked.
Report repair_report(const AudioSource& damaged, const AudioSource& repaired,
                     const std::vector<Label>& faults);

}  // namespace stemfill::report
