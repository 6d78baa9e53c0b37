#pragma once

#include "report/report.h"

namespace stemfill::report {

/// The samples before and after, around the largest change in each of the `faults`. Of many faults,
/// those are shown that changed most. It has no panels if nothing changed.
plot::Figure fault_waveforms(const AudioSource& damaged, const AudioSource& repaired,
                             const std::vector<Label>& faults);

}  // namespace stemfill::report
