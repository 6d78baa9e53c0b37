#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Which source is which in each bin, where the bins were separated one by one.
struct Permutations {
  /// A row for each bin. Column n * sources + j is the probability that its source j is source n of
  /// the whole. For each j these add up to 1.
  Grid probabilities;
  /// The expected score of a bin's order, averaged over the bins by their power. It is 0 where all
  /// orders are alike, and above 2 where the sources are well separated.
  float evidence = 0;
  /// The same for the place, the attacks in the bins around and the other partials alone, each with
  /// a weight of 1. These come from outside a partial, so they check its order.
  float support = 0;
  /// For each bin, the expected score of its place alone.
  Signal placed{};
  /// As LoudPartials has it.
  float lockstep = 0;
};

/// A bin's order has a probability in proportion to exp(score). Giving its source j to source n
/// scores for
///
///   place       j's attacks come from n's place. An attack is direct sound, ahead of the room's
///   attacks     they coincide with n's in the bins around, and in all bins
///   neighbours  j's share of the power follows n's in the next bins, which hold the same partial
///   partials    its magnitude follows n's in other loud bins, as LoudPartials has it
///
/// Attacks and neighbours compare bins as Sawada, Araki and Makino (2011) do, and are solved by
/// mean-field iteration. In the last round no partial votes on its own attacks, and the other
/// partials take the place of all bins. Source n is the one that is mostly in `powers[n]`.
///
/// `powers` are bins x frames, one for each source. `places` are the shares of nearness_to(), in
/// any order.
Permutations permutations_of(const std::vector<Grid>& powers, const std::vector<Grid>& places);

}  // namespace stemfill
