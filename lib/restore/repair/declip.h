#pragma once

#include "stemfill/core/progress.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// Restores the samples that `passages` say were clipped, each to its value or further out.
/// The sorted, disjoint `gaps` are unknown. No other sample is changed, and none outside `limits`
/// is looked at. A plateau that may be a dropout, by its length or a jump at its end, is no bound.
///
/// It is social sparsity (Siedenburg, Kowalski and Doerfler, 2014) by projected heavy-ball steps:
///
///   x' = clamp(x + beta dx + eta (D(y) - y)),  y' = x' + gamma beta (x' - x)
///
/// where dx is the last step and clamp() keeps each sample within what is known of it. D scales
/// each bin of the STFT by 1 - t / sqrt((|Y| WH)^2 + t^2), and the threshold t falls from step to
/// step. WH, an NMF of the magnitudes, takes the place of the paper's neighbourhood: notes that
/// recur or last fit it, and distortion does not.
///
/// If the sound was saturated before it clipped, that is undone first and applied again after.
void declip(Waveform& samples, const std::vector<ClippedPassage>& passages, const Intervals& gaps,
            Interval limits, int rate, const Progress& progress = {});

}  // namespace stemfill
