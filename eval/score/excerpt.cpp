#include "score/excerpt.h"

#include <algorithm>

namespace stemfill {
namespace {

template <class Change>
Signals with_each(Signals signals, Change change) {
  for (auto* excerpts : {&signals.references, &signals.estimates}) {
    std::ranges::transform(*excerpts, excerpts->begin(), change);
  }
  return signals;
}

}  // namespace

Excerpt Excerpt::cut(Interval span) const {
  Excerpt part = *this;
  part.span_ = span.shifted(span_.start);
  return part;
}

Excerpt Excerpt::channel(Index index) const {
  Excerpt part = *this;
  if (channels() > 1) part.channel_ = index;
  return part;
}

Excerpt Excerpt::plus(const Excerpt& other) const {
  Excerpt sum = *this;
  sum.parts_.insert(sum.parts_.end(), other.parts_.begin(), other.parts_.end());
  return sum;
}

Samples Excerpt::read(Index start, Index count) const {
  Samples block = parts_.front()->read(span_.start + start, count);
  for (const AudioSource* part : std::span(parts_).subspan(1)) {
    block += part->read(span_.start + start, count);
  }
  if (channel_) block = block.col(*channel_).eval();
  block.topRows(std::clamp<Index>(-start, 0, count)).setZero();
  block.bottomRows(std::clamp<Index>(start + count - length(), 0, count)).setZero();
  return block;
}

Signals Signals::cut(Interval span) const {
  return with_each(*this, [&](const Excerpt& excerpt) { return excerpt.cut(span); });
}

Signals Signals::channel(Index index) const {
  return with_each(*this, [&](const Excerpt& excerpt) { return excerpt.channel(index); });
}

}  // namespace stemfill
