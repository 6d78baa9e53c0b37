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

Excerpt::Excerpt(const AudioSources& parts, Interval span) : span_(span) {
  for (const AudioSource* source : parts) parts_.push_back({source, 0, 1});
}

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

Excerpt Excerpt::plus(const Excerpt& other, double gain) const {
  Excerpt sum = *this;
  for (const Part& part : other.parts_) {
    sum.parts_.push_back(
        {part.source, part.shift + other.span_.start - span_.start, gain * part.gain});
  }
  return sum;
}

Samples Excerpt::read(Index start, Index count) const {
  Samples block = parts_.front().source->read(span_.start + start, count);
  for (const Part& part : std::span(parts_).subspan(1)) {
    block += part.gain * part.source->read(span_.start + part.shift + start, count);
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
