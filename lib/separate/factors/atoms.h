#pragma once

// The spectra that stand for a source of which there are examples.

#include <cstdint>

#include "stemfill/factor/nmf.h"

namespace stemfill {

/// The bases of an NMF of `magnitudes`. Their combinations also cover spectra that it lacks.
Grid nmf_bases_of(const Grid& magnitudes, int count, NmfOptions options);

/// The sums of `count` clusters of frames: whole sounds, which another source mimics less easily.
Grid templates_of(const Grid& magnitudes, int count, std::uint64_t seed);

/// Bases for the `owner` that has no example. They start nearly flat, so that the examples' bases
/// fit the mixture first.
Grid free_bases(Index bands, int count, std::uint64_t seed, Index owner);

}  // namespace stemfill
