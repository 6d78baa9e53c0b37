#pragma once

#include <cstdint>
#include <vector>

#include "separate/bands.h"
#include "separate/factors/dictionary.h"

namespace stemfill {

/// The source, below `sources`, of each component of a model of the training set's magnitudes.
///
/// Components go together if they are alike in timbre, in when and how abruptly they sound, and in
/// their gains in the channels. Sources are numbered from the lowest in pitch, so that their
/// order does not hang on the seed. Bases must sum to 1.
///
/// `by_place` is for a stereo mix. Abruptness then counts less, and a faint component nearly as
/// much as a loud one.
std::vector<Index> group_components(const Factors& components, const TrainingSet& training,
                                    const Bands& bands, Index sources, std::uint64_t seed,
                                    bool by_place = false);

/// The same where a `guide` with one basis for each source has already told them apart: a component
/// joins the source that has most of it, at its times and frequencies.
std::vector<Index> group_around(const Factors& components, const Dictionary& guide,
                                const Grid& guide_activations);

}  // namespace stemfill
