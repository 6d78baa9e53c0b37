#pragma once

// Repair of regions that cover only some frequencies.

#include "stemfill/core/progress.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

/// No sample further than this many seconds from a box is changed.
constexpr double kBandSpread = 0.1;

struct SpectralBox {
  Interval span;
  FrequencyBand band;
};

/// Gives `samples` the content that `other` has in the boxes, and keeps the rest.
void take_boxes_from(const Waveform& other, const std::vector<SpectralBox>& boxes, int rate,
                     Waveform& samples);

/// Discards what is in boxes too long to interpolate in time. Masked NMF says from the bins around
/// them how much power they could hold, and consistent synthesis puts back only the part that those
/// bins imply: the skirts of notes and clicks that cross the edges, never a guess at the middle.
void erase_boxes(const std::vector<SpectralBox>& boxes, int rate, Waveform& samples,
                 const Progress& progress = {});

}  // namespace stemfill
