#pragma once

// Faults as labels, and back. A label's text carries what its times cannot:
// "clipping (channel 2)", "dropout", "dropout (channel 1)" or "region".

#include "stemfill/core/names.h"
#include "stemfill/io/audio.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

inline constexpr Names<Damage, 3> kDamageNames{
    {{"clipping", Damage::kClipping}, {"dropout", Damage::kDropout}, {"region", Damage::kRegion}}};

Label label_of(const Fault& fault, const AudioShape& shape);
std::vector<Label> labels_of(const Faults& faults, const AudioShape& shape);

/// The fault that `label` marks, cut to the recording; any text but those above marks a region.
/// Clipping comes without its passages, and a point label with an empty span. Throws if the label
/// lies outside the recording's times, frequencies or channels.
Fault fault_of(const Label& label, const AudioSource& source);

}  // namespace stemfill
