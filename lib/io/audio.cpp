#include "stemfill/io/audio.h"

#include <algorithm>

#include "stemfill/core/error.h"

namespace stemfill {

AudioSource::AudioSource(std::string name, const AudioShape& shape)
    : name_(std::move(name)), shape_(shape) {
  if (shape.length < 1) throw Error("{} holds no samples", name_);
  if (shape.rate < 1 || shape.rate > kMaxRate) {
    throw Error("{} has a rate of {} Hz, but the limits are 1 and {}", name_, shape.rate, kMaxRate);
  }
  if (shape.channels < 1 || shape.channels > kMaxChannels) {
    throw Error("{} has {} channels, but the limits are 1 and {}", name_, shape.channels,
                kMaxChannels);
  }
}

Samples AudioSource::read(Index start, Index count) const {
  const Index before = std::clamp<Index>(-start, 0, count);
  const Index inside = std::clamp<Index>(shape_.length - (start + before), 0, count - before);
  Samples block(count, shape_.channels);
  block.topRows(before).setZero();
  block.bottomRows(count - before - inside).setZero();
  if (inside > 0) fetch(start + before, block.middleRows(before, inside));

  if (std::isnan((block * 0).sum())) {  // vectorises, unlike allFinite()
    Index frame = 0;
    while (block.row(frame).allFinite()) ++frame;
    throw Error("{} holds NaN or infinity at sample {} ({:.3f} s); export it again", name_,
                start + frame, static_cast<double>(start + frame) / shape_.rate);
  }
  return block;
}

void MemorySink::write(const Eigen::Ref<const Samples>& block) {
  if (block.cols() != samples_.cols() || written_ + block.rows() > samples_.rows()) {
    throw Error("the audio written does not fit a sink of {} x {} samples", samples_.rows(),
                samples_.cols());
  }
  samples_.middleRows(written_, block.rows()) = block;
  written_ += block.rows();
}

AudioShape common_shape(const AudioSources& sources, Index slack) {
  const AudioSource& longest = **std::ranges::max_element(
      sources, {}, [](const AudioSource* source) { return source->shape().length; });
  const AudioShape& common = longest.shape();
  for (const AudioSource* source : sources) {
    const AudioShape& shape = source->shape();
    if (shape.rate != common.rate) {
      throw Error("{} has a sample rate of {} Hz but {} has {} Hz; resample one of them",
                  source->name(), shape.rate, longest.name(), common.rate);
    }
    if (shape.channels != common.channels) {
      throw Error("{} has {} channel(s) but {} has {}; export them with the same channels",
                  source->name(), shape.channels, longest.name(), common.channels);
    }
    if (common.length - shape.length > slack) {
      throw Error(
          "{} has {} samples but {} has {}, and lengths may differ by at most {}; export them "
          "over the same span",
          source->name(), shape.length, longest.name(), common.length, slack);
    }
  }
  return common;
}

}  // namespace stemfill
