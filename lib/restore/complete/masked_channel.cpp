#include "restore/complete/masked_channel.h"

#include "restore/complete/mask_recovery.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// A value for each frame, interpolated for each sample.
Signal per_sample(const Stft& stft, const Signal& values) {
  const StftSettings& grid = stft.settings();
  Signal samples((values.size() - 1) * grid.hop);
  const Signal ramp = Signal::LinSpaced(grid.hop + 1, 0, 1).head(grid.hop);
  for (Index frame = 0; frame + 1 < values.size(); ++frame) {
    samples.segment(frame * grid.hop, grid.hop) =
        values[frame] + (values[frame + 1] - values[frame]) * ramp;
  }
  return samples.segment(-grid.offset, stft.length());
}

Grid winner_of(const std::vector<Grid>& gains) {
  Grid winner = Grid::Zero(gains.front().rows(), gains.front().cols());
  Grid most = gains.front();
  for (std::size_t stem = 1; stem < gains.size(); ++stem) {
    winner = winner.max(static_cast<float>(stem) * (gains[stem] > most).cast<float>());
    most = most.max(gains[stem]);
  }
  return winner;
}

}  // namespace

MaskedChannel::MaskedChannel(const Stft& stft, const Cut& cut, const StemBlock& block,
                             Index channel)
    : mixture(stft.forward(block.mixture_signal(channel))) {
  // Laxer than the search, since the grid is known and quiet passages have more noise.
  constexpr double kMostMisfit = -12;
  constexpr double kOverBestMisfit = 4;
  const Index count = std::ssize(block.stems);
  std::vector<Grid> gains(count);
  if (cut.given != nullptr) gains = cut.given->read(stft, block.start, channel, count);
  if (count == 1) {
    winner = 1 - gains.front();
    explained.setOnes(stft.length());
    return;
  }

  // The second of two stems mirrors the first.
  std::vector<Misfit> misfits(count == 2 ? 1 : count);
  parallel_for(std::ssize(misfits), [&](Index stem) {
    const Signal signal = block.stem_signal(stem, channel);
    if (cut.given != nullptr) {
      misfits[stem] = mask_misfit(stft, mixture, signal, gains[stem]);
      return;
    }
    RecoveredMask found = recover_mask(stft, mixture, signal, recovery_steps(stft.settings()));
    gains[stem] = std::move(found.gains);
    misfits[stem] = std::move(found.misfit);
  });
  if (count == 2) gains.back() = 1 - gains.front();
  winner = winner_of(gains);

  Misfit& all = misfits.front();
  for (std::size_t stem = 1; stem < misfits.size(); ++stem) {
    all.error += misfits[stem].error;
    all.shared += misfits[stem].shared;
    all.power += misfits[stem].power;
  }
  const Signal frames =
      all.explained(stft.settings(), std::max(kMostMisfit, cut.misfit + kOverBestMisfit));
  explained = per_sample(stft, frames);
  misfit = static_cast<float>((frames.cast<double>() * all.error).sum() /
                              ((frames.cast<double>() * all.shared).sum() + 1e-30));
  error = std::move(all.power);
}

}  // namespace stemfill
