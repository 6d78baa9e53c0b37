#include "separate/excerpt.h"

#include <algorithm>

#include "io/excerpt_source.h"
#include "stemfill/core/error.h"

namespace stemfill {

std::unique_ptr<AudioSource> excerpt_of(const AudioSource& whole, TimeRange range,
                                        const std::string& name) {
  const AudioShape& shape = whole.shape();
  const auto [start, end] = range;
  if (!(0 <= start && start < end)) {
    throw UsageError(
        "the example '{}' runs from {} to {} s, but must start at 0 or later and end after that",
        name, start, end);
  }
  const auto sample = [&](double time) {
    return samples_in(std::min(time, shape.seconds()), shape.rate);
  };
  const Interval part{sample(start), sample(end)};
  if (part.empty()) {
    throw Error("the example '{}', from {} s, holds nothing of {}, which lasts {:.2f} s", name,
                start, whole.name(), shape.seconds());
  }
  return std::make_unique<ExcerptSource>(
      whole, part, Interval{0, shape.channels},
      fmt::format("from {} to {:g} s of {}", start, std::min(end, shape.seconds()), whole.name()));
}

}  // namespace stemfill
