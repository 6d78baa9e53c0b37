#include "stemfill/restore/ideal_masking.h"

#include <algorithm>

#include "spectral/frame_run.h"
#include "spectral/masks.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

StftSettings thesis_stft(int rate) {
  const Index size = window_size_near(0.093, rate);
  return {.window = Window::kBlackman, .size = size, .hop = size / 2};
}

IdealMasking::IdealMasking(AudioSources sources, const MaskingOptions& options)
    : sources_(std::move(sources)), soft_(options.soft) {
  require_range("the number of sources", static_cast<double>(sources_.size()), 2, kMaxStems);
  stft_ = options.stft.over(thesis_stft(sources_.front()->shape().rate));
  shape_ = common_shape(sources_, stft_.size);
}

void IdealMasking::run(const MaskingSinks& sinks, const Progress& progress) const {
  constexpr Index kValuesPerBlock = 1 << 20;
  const Index total = stft_.frames(shape_.length);
  const Index values_per_frame = stft_.size * shape_.channels * std::ssize(sources_);
  const Index block = std::max(kValuesPerBlock / values_per_frame, 16 * FrameRun::margin(stft_));
  for (Index first = 0; first < total; first += block) {
    run_block(first, std::min(block, total - first), sinks);
    progress(std::min(first + block, total), total);
  }
}

void IdealMasking::run_block(Index first_frame, Index frames, const MaskingSinks& sinks) const {
  const FrameRun run(stft_, shape_.length, first_frame, frames);
  const Stft stft(stft_, run.length());
  const Index count = std::ssize(sources_);

  std::vector<Samples> audio(count);
  parallel_for(count, [&](Index source) {
    audio[source] = sources_[source]->read(run.start(), run.length());
  });
  Samples mixture = audio.front();
  double peak = 1e-300;  // powers are formed near full scale, whatever the level
  for (Index source = 0; source < count; ++source) {
    if (source > 0) mixture += audio[source];
    peak = std::max(peak, audio[source].abs().maxCoeff());
  }
  const double scale = std::exp2(std::ceil(std::log2(peak)));

  std::vector kept(count, std::vector<Grid>(shape_.channels));
  parallel_for(shape_.channels, [&](Index channel) {
    std::vector<Grid> powers(count, Grid(stft.bins(), stft.frames()));
    parallel_for(count, [&](Index source) {
      stft.analyse(
          (audio[source].col(channel) / scale).cast<float>(),
          [&](Index frame, const Stft::Bins& bins) { powers[source].col(frame) = bins.abs2(); });
    });
    const std::vector<Grid> masks = soft_ ? wiener_masks(powers) : binary_masks(powers);
    const Signal mixed = (mixture.col(channel) / scale).cast<float>();
    parallel_for(count, [&](Index source) {
      const Signal stem = stft.weigh(mixed, masks[source]) / stft.coverage();
      audio[source].col(channel) = scale * stem.cast<double>();
      kept[source][channel] = run.own_frames(masks[source]);
    });
  });

  if (sinks.mixture != nullptr) sinks.mixture->write(run.own_samples(mixture));
  parallel_for(std::ssize(sinks.stems),
               [&](Index source) { sinks.stems[source]->write(run.own_samples(audio[source])); });
  for (Index source = 0; sinks.masks && source < count; ++source) sinks.masks(source, kept[source]);
}

}  // namespace stemfill
