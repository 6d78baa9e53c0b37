#include "stemfill/restore/complete/block_completion.h"

#include <algorithm>

#include "stemfill/core/parallel.h"
#include "stemfill/restore/complete/lone_stem.h"
#include "stemfill/restore/complete/mask_recovery.h"
#include "stemfill/restore/complete/thesis_fill.h"
#include "stemfill/spectral/masks.h"

namespace stemfill {

// Nothing if binary masks do not explain this channel of the block, as after an edit that moved
// the frame grid. Completing it would then do harm.
std::optional<MaskedChannel> BlockCompletion::read_masks(const Stft& stft, const StemBlock& block,
                                                         Index channel) const {
  const Index count = std::ssize(block.stems);
  MaskedChannel masked{stft.forward(block.mixture_signal(channel)), {}};
  if (given_ != nullptr) {
    masked.masks = given_->read(stft, block.start, channel, count);
    return masked;
  }

  std::vector<Grid> gains(count);
  std::vector<Misfit> misfits(count == 2 ? 1 : count);
  parallel_for(std::ssize(misfits), [&](Index stem) {
    RecoveredMask found = recover_mask(stft, masked.mixture, block.stem_signal(stem, channel),
                                       recovery_steps(settings_));
    gains[stem] = std::move(found.gains);
    misfits[stem] = found.misfit;
  });
  Misfit total;
  for (const Misfit& misfit : misfits) {
    total.error += misfit.error;
    total.shared += misfit.shared;
  }
  if (getenv("DBG")) fmt::print(stderr, "block misfit {:.1f}\n", total.decibels());
  if (total.decibels() > kMaxBlockMisfit) return std::nullopt;
  if (count == 2) gains.back() = 1 - gains.front();
  masked.masks = binary_masks(gains);
  return masked;
}

void BlockCompletion::run_channels(const Stft& stft, StemBlock& block, Index first, Index count,
                                   const Progress& progress) {
  std::vector<Index> channels;
  std::vector<MaskedChannel> masked;
  for (Index channel = first; channel < first + count; ++channel, ++seen_) {
    if (auto found = read_masks(stft, block, channel)) {
      channels.push_back(channel);
      masked.push_back(std::move(*found));
    }
    progress(0);
  }
  if (masked.empty()) return;

  const Index stems = std::ssize(holes_);
  for (const MaskedChannel& channel : masked) {
    for (Index stem = 0; stem < stems; ++stem) holes_[stem] += 1 - channel.masks[stem].mean();
    ++completed_;
  }
  const auto store = [&](Index stem, Index n, const Signal& signal) {
    block.stems[stem].col(channels[n]) = block.level * signal.cast<double>();
  };

  if (!options_.method && block.stems.size() > 1) {
    const Posterior posterior = complete_posterior(stft, std::move(masked), options_, progress);
    for (Index n = 0; n < std::ssize(channels); ++n) {
      // The loudest stem takes the rounding errors, so that the stems add up to the mixture.
      Eigen::ArrayXd rest = block.mixture.col(channels[n]);
      Index loudest = 0;
      Eigen::ArrayXf energies(block.stems.size());
      for (Index stem = 0; stem < energies.size(); ++stem) {
        store(stem, n, posterior.stems[n][stem]);
        rest -= block.stems[stem].col(channels[n]);
        energies[stem] = posterior.stems[n][stem].square().sum();
      }
      energies.maxCoeff(&loudest);
      block.stems[loudest].col(channels[n]) += rest;
    }
    doubts_ += posterior.doubt;
    ++doubted_;
    return;
  }
  const Index jobs = stems * std::ssize(channels);
  for (Index job = 0; job < jobs; ++job) {
    const auto [n, stem] = std::div(job, stems);
    const Grid& mask = masked[n].masks[stem];
    store(stem, n,
          options_.method ? fill_by_nmf(stft, masked[n].mixture, mask, thesis_nmf(options_),
                                        progress.step(job, jobs))
                          : complete_lone_stem(stft, block.stem_signal(stem, channels[n]), mask));
  }
}

// Channels go in pairs, as left and right, which tell of each other.
void BlockCompletion::run(StemBlock& block, const Progress& progress) {
  const Stft stft(settings_, block.mixture.rows());
  const Index channels = block.mixture.cols();
  for (Index first = 0; first < channels; first += 2) {
    run_channels(stft, block, first, std::min<Index>(2, channels - first),
                 progress.step(first / 2, ceil_div(channels, 2)));
  }
}

void BlockCompletion::summarise(CompleteSummary& summary) const {
  summary.unchanged = 1 - static_cast<double>(completed_) / seen_;
  if (doubted_ > 0) summary.doubt = doubts_ / doubted_;
  std::ranges::transform(holes_, summary.holes.begin(),
                         [&](double sum) { return sum / std::max(completed_, 1); });
}

}  // namespace stemfill
