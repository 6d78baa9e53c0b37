#pragma once

#include <optional>
#include <vector>

#include "stemfill/io/audio.h"

namespace stemfill {

/// The stems that are sums or copies of others, such as an instrumental.
struct Submixes {
  std::vector<Index> places;
  /// One of them that is the sum of all the others.
  std::optional<Index> song;
};

/// From the loudest down, a stem is a submix if least squares finds it to be the sum of some
/// others. Two stems are always left.
Submixes find_submixes(const AudioSources& stems, Index length);

}  // namespace stemfill
