#include "stemfill/restore/ideal_masking.h"

#include <algorithm>

#include "spectral/blocks.h"
#include "spectral/masks.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

// The outputs are the stems, and then the mixture.
BlockResult mask_block(const AudioSources& sources, const Block& block, const StftSettings& grid,
                       bool soft, const MaskingSinks& sinks) {
  const Stft stft(grid, block.read.size());
  const Interval frames = kept_frames(block, grid);
  const Index count = std::ssize(sources);

  std::vector<Samples> audio(count);
  Eigen::ArrayXd peaks(count);
  parallel_for(count, [&](Index source) {
    audio[source] = sources[source]->read(block.read.start, block.read.size());
    peaks[source] = audio[source].abs().maxCoeff();
  });
  const Level level(peaks.maxCoeff());
  Samples mixture = audio.front();
  for (Index source = 1; source < count; ++source) mixture += audio[source];

  std::vector kept(sinks.masks ? count : 0, std::vector<Grid>(mixture.cols()));
  parallel_for(mixture.cols(), [&](Index channel) {
    std::vector<Grid> powers(count, Grid(stft.bins(), stft.frames()));
    parallel_for(count, [&](Index source) {
      stft.analyse(
          level.normalised(audio[source].col(channel)),
          [&](Index frame, const Stft::Bins& bins) { powers[source].col(frame) = bins.abs2(); });
    });
    const std::vector<Grid> masks = soft ? wiener_masks(powers) : binary_masks(powers);
    const Signal mixed = level.normalised(mixture.col(channel));
    parallel_for(count, [&](Index source) {
      audio[source].col(channel) =
          level.restored(stft.weigh(mixed, masks[source]) / stft.coverage());
      if (sinks.masks)
        kept[source][channel] = masks[source].middleCols(frames.start, frames.size());
    });
  });
  audio.push_back(std::move(mixture));
  return {std::move(audio), [&sinks, masks = std::move(kept)] {
            for (Index source = 0; source < std::ssize(masks); ++source)
              sinks.masks(source, masks[source]);
          }};
}

}  // namespace

IdealMasking::IdealMasking(AudioSources sources, const MaskingOptions& options)
    : sources_(std::move(sources)), soft_(options.soft) {
  require_range("the number of sources", static_cast<double>(sources_.size()), 2, kMaxStems);
  stft_ = options.stft.over(thesis_stft(sources_.front()->shape().rate));
  shape_ = common_shape(sources_, stft_.size);
}

void IdealMasking::run(const MaskingSinks& sinks, const Progress& progress) const {
  constexpr Index kValuesPerBlock = 1 << 20;
  constexpr double kBytesPerValue = 24;
  const Index values_per_frame = stft_.fft_size() * shape_.channels * std::ssize(sources_);
  const Index frames = std::max(kValuesPerBlock / values_per_frame, 16 * context_frames(stft_));
  const BlockPlan plan{shape_, seamless_blocks(shape_.length, frames, stft_),
                       kBytesPerValue * static_cast<double>(frames * values_per_frame)};
  AudioSinks outputs = sinks.stems;
  outputs.resize(sources_.size());
  outputs.push_back(sinks.mixture);
  const auto mask = [&](Index index, const Progress&) {
    return mask_block(sources_, plan.blocks[index], stft_, soft_, sinks);
  };
  run_blocks(plan, mask, outputs, progress);
}

}  // namespace stemfill
