#pragma once

// What every model takes from an example: its name, its bandwidth and its spectra.

#include <string_view>

#include "separate/bands.h"

namespace stemfill {

/// Whether a stem's name has a word such as "noise" or "hum". No signal tells noise with a stray
/// word in it from a talker with a long pause, but the name does.
bool names_noise(std::string_view name);

/// The frequency, in Hz, up to which an example says how its source sounds at this `rate`.
double pass_band(const AudioSource& example, int rate);

/// The magnitudes of `examples`, bands x frames, at the mixture's `rate` and window.
///
/// An example at a lower rate says nothing of the bands above its own. There it is given the shape
/// of `mixture`, the mixture's mean spectrum, at the level of its own top octave. Throws if an
/// example is silent.
Grid example_magnitudes(const AudioSources& examples, const StftSettings& settings, int rate,
                        const Bands& bands, const Eigen::ArrayXf& mixture);

}  // namespace stemfill
