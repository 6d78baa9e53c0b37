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

}  // namespace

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
