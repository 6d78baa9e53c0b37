#include "restore/complete/block_completion.h"

#include <algorithm>

#include "restore/complete/lone_stem.h"
#include "restore/complete/mask_recovery.h"
#include "restore/complete/posterior.h"
#include "restore/complete/thesis_fill.h"
#include "spectral/masks.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

MaskedChannel loudest_stems(const Stft& stft, const StemBlock& block, Index channel) {
  std::vector<Grid> powers;
  for (Index stem = 0; stem < std::ssize(block.stems); ++stem) {
    powers.emplace_back(stft.forward(block.stem_signal(stem, channel)).abs2());
  }
  return {stft.forward(block.mixture_signal(channel)), binary_masks(powers)};
}

// Fills in the masks, unless they are there, and returns for each frame whether they explain the
// stems.
Signal settle_masks(const Stft& stft, const StemBlock& block, Index channel,
                    MaskedChannel& masked) {
  const Index count = std::ssize(block.stems);
  if (count == 1) return Signal::Ones(stft.frames());
  const bool are_given = !masked.masks.empty();
  std::vector<Grid> gains(count);
  std::vector<Misfit> misfits(count == 2 ? 1 : count);
  parallel_for(std::ssize(misfits), [&](Index stem) {
    const Signal signal = block.stem_signal(stem, channel);
    if (are_given) {
      misfits[stem] = mask_misfit(stft, masked.mixture, signal, masked.masks[stem]);
      return;
    }
    RecoveredMask found =
        recover_mask(stft, masked.mixture, signal, recovery_steps(stft.settings()));
    gains[stem] = std::move(found.gains);
    misfits[stem] = std::move(found.misfit);
  });
  if (!are_given) {
    if (count == 2) gains.back() = 1 - gains.front();
    masked.masks = binary_masks(gains);
  }
  for (std::size_t stem = 1; stem < misfits.size(); ++stem) {
    misfits.front().error += misfits[stem].error;
    misfits.front().shared += misfits[stem].shared;
  }
  return misfits.front().explained(stft.settings());
}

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

// Moves one channel of a stem toward an estimate, by a share for each sample.
void move_stem(StemBlock& block, Index stem, Index channel, const Signal& estimate,
               const Signal& share) {
  auto samples = block.stems[stem].col(channel);
  samples += share.cast<double>() * (block.level.restored(estimate) - samples);
}

}  // namespace

// Where binary masks do not explain the stems, as after an edit that moved the frame grid,
// completing them would do harm.
void BlockCompletion::add_channel(const Stft& stft, const StemBlock& block, Index channel,
                                  Group& group) {
  MaskedChannel masked{stft.forward(block.mixture_signal(channel)), {}};
  if (given_ != nullptr)
    masked.masks = given_->read(stft, block.start, channel, std::ssize(block.stems));
  const Signal explained = settle_masks(stft, block, channel, masked);
  if (explained.sum() == 0) return;

  for (std::size_t stem = 0; stem < holes_.size(); ++stem)
    holes_[stem] += 1 - masked.masks[stem].mean();
  ++completed_;
  trusted_ += explained.cast<double>().mean();
  group.channels.push_back(channel);
  group.masked.push_back(std::move(masked));
  group.trust.push_back(per_sample(stft, explained));
}

// A rectangular window's bins leak into each other far more than the model allows for, and its
// estimate overshoots. One through a Hann window errs otherwise, and part of each is safe.
void BlockCompletion::complete_rectangular(const Stft& stft, Group& group, StemBlock& block,
                                           const Progress& progress) {
  constexpr float kOwnStep = 0.35F;
  constexpr float kHannStep = 0.2F;
  const Stft hann({Window::kHann, 2 * settings_.size, settings_.size}, stft.length());
  std::vector<MaskedChannel> views;
  for (const Index channel : group.channels) views.push_back(loudest_stems(hann, block, channel));
  complete_together(stft, group, kOwnStep, block, progress.step(0, 2));
  group.masked = std::move(views);
  complete_together(hann, group, kHannStep, block, progress.step(1, 2));
}

void BlockCompletion::complete_together(const Stft& stft, const Group& group, float step,
                                        StemBlock& block, const Progress& progress) {
  const Posterior posterior = complete_posterior(stft, rate_, group.masked, options_, progress);
  doubts_.push_back(posterior.doubt);

  for (std::size_t n = 0; n < group.channels.size(); ++n) {
    const std::vector<Signal>& found = posterior.stems[n];
    const Index channel = group.channels[n];
    Eigen::ArrayXd rest = block.mixture.col(channel);
    for (Index stem = 0; stem < std::ssize(found); ++stem) {
      move_stem(block, stem, channel, found[stem], step * group.trust[n]);
      rest -= block.stems[stem].col(channel);
    }
    // The loudest stem takes the rounding errors, so that the stems add up to the mixture.
    const auto loudest =
        std::ranges::max_element(found, {}, [](const Signal& stem) { return stem.square().sum(); });
    block.stems[loudest - found.begin()].col(channel) += group.trust[n].cast<double>() * rest;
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
    move_stem(block, stem, group.channels[n], filled, group.trust[n]);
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
      add_channel(stft, block, channel, group);
      part(0);
    }
    if (group.channels.empty()) continue;
    if (options_.method || is_lone) {
      complete_apart(stft, group, block, part);
    } else if (settings_.window == Window::kRectangular) {
      complete_rectangular(stft, group, block, part);
    } else {
      complete_together(stft, group, 1, block, part);
    }
  }
}

void BlockCompletion::add(const BlockCompletion& later) {
  doubts_.insert(doubts_.end(), later.doubts_.begin(), later.doubts_.end());
  std::ranges::transform(holes_, later.holes_, holes_.begin(), std::plus());
  trusted_ += later.trusted_;
  seen_ += later.seen_;
  completed_ += later.completed_;
}

void BlockCompletion::summarise(CompleteSummary& summary) const {
  summary.unchanged = 1 - trusted_ / seen_;
  if (completed_ == 0) return;
  if (!doubts_.empty())
    summary.doubt = Eigen::Map<const Signal>(doubts_.data(), std::ssize(doubts_)).mean();
  std::ranges::transform(holes_, summary.holes.begin(),
                         [&](double sum) { return sum / completed_; });
}

}  // namespace stemfill
