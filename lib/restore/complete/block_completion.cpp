#include "stemfill/restore/complete/block_completion.h"

#include <algorithm>

#include "stemfill/core/parallel.h"
#include "stemfill/restore/complete/lone_stem.h"
#include "stemfill/restore/complete/mask_recovery.h"
#include "stemfill/restore/complete/posterior.h"
#include "stemfill/restore/complete/thesis_fill.h"
#include "stemfill/spectral/masks.h"

namespace stemfill {
namespace {

MaskedChannel loudest_stems(const Stft& stft, const StemBlock& block, Index channel) {
  std::vector<Grid> powers;
  for (Index stem = 0; stem < std::ssize(block.stems); ++stem) {
    powers.emplace_back(stft.forward(block.stem_signal(stem, channel)).abs2());
  }
  return {stft.forward(block.mixture_signal(channel)), binary_masks(powers)};
}

}  // namespace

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
  if (total.decibels() > kMaxBlockMisfit) return std::nullopt;
  if (count == 2) gains.back() = 1 - gains.front();
  masked.masks = binary_masks(gains);
  return masked;
}

void BlockCompletion::complete_together(const Stft& stft, Group& group, StemBlock& block,
                                        const Progress& progress) {
  // A rectangular window's bins leak into each other far too much to be modelled one by one. So
  // such stems are seen afresh through a Hann window, and moved half-way to that estimate.
  const bool is_rectangular = settings_.window == Window::kRectangular;
  const double step = is_rectangular ? 0.5 : 1;
  std::optional<Stft> hann;
  if (is_rectangular) {
    hann.emplace(StftSettings{Window::kHann, settings_.size, settings_.size / 4}, stft.length());
    for (std::size_t n = 0; n < group.channels.size(); ++n) {
      group.masked[n] = loudest_stems(*hann, block, group.channels[n]);
    }
  }
  const Posterior posterior =
      complete_posterior(hann ? *hann : stft, rate_, group.masked, options_, progress);
  doubts_ = doubts_.value_or(0) + posterior.doubt * static_cast<double>(group.channels.size());

  for (std::size_t n = 0; n < group.channels.size(); ++n) {
    const std::vector<Signal>& found = posterior.stems[n];
    const Index channel = group.channels[n];
    Eigen::ArrayXd rest = block.mixture.col(channel);
    for (std::size_t stem = 0; stem < found.size(); ++stem) {
      auto samples = block.stems[stem].col(channel);
      samples += step * (block.level * found[stem].cast<double>() - samples);
      rest -= samples;
    }
    // The loudest stem takes the rounding errors, so that the stems add up to the mixture.
    const auto loudest =
        std::ranges::max_element(found, {}, [](const Signal& stem) { return stem.square().sum(); });
    block.stems[loudest - found.begin()].col(channel) += rest;
  }
}

void BlockCompletion::complete_apart(const Stft& stft, const Group& group, StemBlock& block,
                                     const Progress& progress) const {
  const Index stems = std::ssize(holes_);
  const Index jobs = stems * std::ssize(group.channels);
  for (Index job = 0; job < jobs; ++job) {
    const auto [n, stem] = std::div(job, stems);
    const MaskedChannel& masked = group.masked[n];
    const Signal filled = options_.method
                              ? fill_by_nmf(stft, masked.mixture, masked.masks[stem],
                                            thesis_nmf(options_), progress.step(job, jobs))
                              : complete_lone_stem(stft, block.stem_signal(stem, group.channels[n]),
                                                   masked.masks[stem]);
    block.stems[stem].col(group.channels[n]) = block.level * filled.cast<double>();
  }
}

// Channels go in pairs, as left and right, which tell of each other.
void BlockCompletion::run(StemBlock& block, const Progress& progress) {
  const Stft stft(settings_, block.mixture.rows());
  const Index channels = block.mixture.cols();
  const bool is_lone = block.stems.size() == 1;
  seen_ += static_cast<int>(channels);
  if (is_lone && !options_.method && !can_complete_lone_stem(settings_)) return;

  for (Index first = 0; first < channels; first += 2) {
    const Progress part = progress.step(first / 2, ceil_div(channels, 2));
    Group group;
    for (Index channel = first; channel < std::min(first + 2, channels); ++channel) {
      std::optional<MaskedChannel> found = read_masks(stft, block, channel);
      part(0);
      if (!found) continue;
      for (std::size_t stem = 0; stem < holes_.size(); ++stem)
        holes_[stem] += 1 - found->masks[stem].mean();
      ++completed_;
      group.channels.push_back(channel);
      group.masked.push_back(std::move(*found));
    }
    if (options_.method || is_lone) {
      complete_apart(stft, group, block, part);
    } else if (!group.channels.empty()) {
      complete_together(stft, group, block, part);
    }
  }
}

void BlockCompletion::summarise(CompleteSummary& summary) const {
  summary.unchanged = 1 - static_cast<double>(completed_) / seen_;
  if (completed_ == 0) return;
  if (doubts_) summary.doubt = *doubts_ / completed_;
  std::ranges::transform(holes_, summary.holes.begin(),
                         [&](double sum) { return sum / completed_; });
}

}  // namespace stemfill
