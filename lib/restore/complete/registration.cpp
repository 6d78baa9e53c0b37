#include "restore/complete/registration.h"

#include "io/resampled_source.h"
#include "stemfill/core/interval.h"

namespace stemfill {
namespace {

class PlacedSource final : public AudioSource {
 public:
  PlacedSource(const AudioSource& stem, const Placement& placement, Index length)
      : AudioSource(stem.name(), {stem.shape().rate, stem.shape().channels, length}),
        stem_(stem),
        placement_(placement) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block = stem_.read(start + placement_.delay, block.rows()) / placement_.gain;
  }

  const AudioSource& stem_;
  Placement placement_;
};

// The mean of a recording's channels, in each of `channels`.
class MonoSource final : public AudioSource {
 public:
  MonoSource(const AudioSource& original, Index channels)
      : AudioSource(original.name(), {original.shape().rate, channels, original.shape().length}),
        original_(original) {}

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override {
    block.colwise() = Waveform(original_.read(start, block.rows()).rowwise().mean());
  }

  const AudioSource& original_;
};

}  // namespace

CompleteInputs StemViews::conformed(CompleteInputs inputs, const AudioShape& shape) {
  // Separators that load a song as mono, or only work in stereo, do the same to it.
  if (inputs.mixture != nullptr && inputs.mixture->shape().channels * shape.channels == 2) {
    inputs.mixture =
        views_.emplace_back(std::make_unique<MonoSource>(*inputs.mixture, shape.channels)).get();
  }
  return resampled(std::move(inputs), shape.rate);
}

CompleteInputs StemViews::placed(CompleteInputs inputs, const Placements& placements,
                                 Index length) {
  for (std::size_t n = 0; n < placements.size(); ++n) {
    if (placements[n] == Placement()) continue;
    views_.push_back(std::make_unique<PlacedSource>(*inputs.stems[n], placements[n], length));
    inputs.stems[n] = views_.back().get();
  }
  return inputs;
}

CompleteInputs StemViews::resampled(CompleteInputs inputs, int rate) {
  const auto convert = [&](const AudioSource*& source) {
    if (source == nullptr || source->shape().rate == rate) return;
    source = views_.emplace_back(std::make_unique<ResampledSource>(*source, rate)).get();
  };
  std::ranges::for_each(inputs.stems, convert);
  convert(inputs.mixture);
  return inputs;
}

void RestoringSink::pass_through(Index end) {
  constexpr Index kBlock = 1 << 15;
  for (; written_ < end; written_ = std::min(written_ + kBlock, end)) {
    sink_.write(stem_.read(written_, std::min(kBlock, end - written_)));
  }
}

void RestoringSink::write(const Eigen::Ref<const Samples>& block) {
  const Index length = view_.shape().length;
  const Interval taken{taken_, taken_ + block.rows()};
  const Interval own = taken.shifted(placement_.delay).within({0, stem_.shape().length});
  if (!own.empty()) {
    const Index first = own.start - placement_.delay;
    pass_through(own.start);
    sink_.write(stem_.read(own.start, own.size()) +
                placement_.gain *
                    (block.middleRows(first - taken_, own.size()) - view_.read(first, own.size())));
    written_ = own.end;
  }
  taken_ = taken.end;
  if (taken_ == length) pass_through(length);
}

}  // namespace stemfill
