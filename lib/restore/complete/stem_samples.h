#pragma once

#include <iterator>
#include <vector>

#include "stemfill/core/interval.h"
#include "stemfill/core/parallel.h"
#include "stemfill/io/audio.h"

namespace stemfill {

/// A stretch of each source.
inline std::vector<Samples> read_each(const AudioSources& sources, Interval stretch) {
  std::vector<Samples> samples(sources.size());
  parallel_for(std::ssize(sources),
               [&](Index n) { samples[n] = sources[n]->read(stretch.start, stretch.size()); });
  return samples;
}

/// The same of a mixture, or no samples if it is null.
inline Samples read_if_given(const AudioSource* mixture, Interval stretch) {
  return mixture != nullptr ? mixture->read(stretch.start, stretch.size()) : Samples();
}

/// Of one array or more.
auto sum_of(const auto& stems) {
  auto sum = stems.front();
  for (std::size_t n = 1; n < stems.size(); ++n) sum += stems[n];
  return sum;
}

}  // namespace stemfill
