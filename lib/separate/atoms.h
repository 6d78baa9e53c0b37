#pragma once

// The spectra that stand for a source of which there are examples.

#include <cstdint>

#include "separate/bands.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {

/// The frequency, in Hz, up to which an example says how its source sounds at this `rate`.
double pass_band(const AudioSource& example, int rate);

/// The magnitudes of `examples`, bands x frames, at the mixture's `rate` and window.
///
/// An example at a lower rate says nothing of the bands above its own. There it is given the shape
/// of `mixture`, the mixture's mean spectrum, at the level of its own top octave. Throws if an
/// example is silent.
Grid example_magnitudes(const AudioSources& examples, const StftSettings& settings, int rate,
                        const Bands& bands, const Eigen::ArrayXf& mixture);

/// The bases of an NMF of `magnitudes`. Their combinations also cover spectra that it lacks.
Grid nmf_bases_of(const Grid& magnitudes, int count, NmfOptions options);

/// The sums of `count` clusters of frames: whole sounds, which another source mimics less easily.
Grid templates_of(const Grid& magnitudes, int count, std::uint64_t seed);

/// Bases for the `owner` that has no example. They start nearly flat, so that the examples' bases
/// fit the mixture first.
Grid free_bases(Index bands, int count, std::uint64_t seed, Index owner);

}  // namespace stemfill
