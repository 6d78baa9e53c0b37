#pragma once

#include "stemfill/core/progress.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// Restores the samples that `passages` say were clipped, each to a value at or beyond its rail.
/// The sorted, disjoint `gaps` are unknown. No other sample is changed, and none outside `limits`
/// is looked at.
///
/// The waveform is in turn denoised in the STFT domain and put back within what is known of it,
/// while the noise threshold falls (social sparsity; Siedenburg, Kowalski and Doerfler 2014). A
/// bin's power is judged together with an NMF model of the passage, which notes that recur or last
/// fit and distortion does not.
void declip(Waveform& samples, const std::vector<ClippedPassage>& passages, const Intervals& gaps,
            Interval limits, int rate, const Progress& progress = {});

}  // namespace stemfill
