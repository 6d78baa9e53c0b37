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

// A note on a crossover leaves its bits in doubt, so the mask that never changes is tried too.
RecoveredMask read_back(const Stft& stft, const Spectrogram& mixture, const Signal& stem) {
  RecoveredMask found = recover_mask(stft, mixture, stem, recovery_steps(stft.settings()));
  Grid steady =
      Signal((found.gains.rowwise().mean() > 0.5F).cast<float>()).replicate(1, stft.frames());
  Misfit misfit = mask_misfit(stft, mixture, stem, steady);
  if (misfit.error.sum() < found.misfit.error.sum()) found = {std::move(steady), std::move(misfit)};
  return found;
}

// An edit switches between stems in time alone, and a crossover in frequency alone. Neither has
// holes. A mask that `is_noisy` also switches a little where its bits were misread.
bool switches_both_ways(const Grid& winner, const Spectrogram& mixture,
                        const Eigen::ArrayXd& overlap, bool is_noisy) {
  const double negligible = is_noisy ? 0.15 : 0.01;
  const Index bins = winner.rows() - 1;
  double in_time = 0;
  double in_frequency = 0;
  for (Index frame = 0; frame + 1 < winner.cols(); ++frame) {
    if (overlap[frame] == 0 || overlap[frame + 1] == 0) continue;
    const Signal power = mixture.col(frame).abs2();
    const auto own = winner.col(frame);
    in_time +=
        (differ(own, winner.col(frame + 1)) * power.min(mixture.col(frame + 1).abs2())).sum();
    in_frequency +=
        (differ(own.head(bins), own.tail(bins)) * power.head(bins).min(power.tail(bins))).sum();
  }
  return std::min(in_time, in_frequency) >= negligible * std::max(in_time, in_frequency);
}

}  // namespace

MaskedChannel::MaskedChannel(const Stft& stft, const MaskCut& cut, const StemBlock& block,
                             Index channel)
    : mixture(stft.forward(block.mixture_signal(channel))) {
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
    RecoveredMask found = read_back(stft, mixture, signal);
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
  const bool has_holes = switches_both_ways(winner, mixture, all.shared, cut.is_noisy());
  // A floor must go where a stem rests too, though nothing overlaps there.
  constexpr double kLeastOverlap = 1e-3;
  if (has_levels(cut.levels))
    all.shared += kLeastOverlap * mixture.abs2().colwise().sum().transpose().cast<double>();
  explained = per_sample(stft, all.explained(stft.settings(), most_misfit_beside(cut.misfit)));
  if (!has_holes) explained.setZero();
  error = std::move(all.power);
}

}  // namespace stemfill
