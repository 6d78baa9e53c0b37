#include "restore/complete/block_completion.h"

#include "restore/complete/floor_removal.h"
#include "restore/complete/gate.h"
#include "restore/complete/lone_stem.h"
#include "restore/complete/masked_channel.h"
#include "restore/complete/posterior.h"
#include "restore/complete/thesis_fill.h"

namespace stemfill {
namespace {

// One or two channels of a block that have binary masks.
struct ChannelGroup {
  std::vector<Index> channels;
  std::vector<MaskedChannel> masked;
};

// What to add to each channel of each stem, by the thesis's NMF or for a stem that is alone.
Grid complete_apart(const Stft& stft, const StemBlock& block, const ChannelGroup& group,
                    Index stems, const CompleteOptions& options, const Progress& progress) {
  const Index channels = std::ssize(group.channels);
  Grid corrections(stft.length(), stems * channels);
  for (Index n = 0; n < corrections.cols(); ++n) {
    const MaskedChannel& masked = group.masked[n % channels];
    const Signal stem = block.stem_signal(n / channels, group.channels[n % channels]);
    const Grid mask = masked.mask(n / channels);
    corrections.col(n) =
        (options.method ? fill_by_nmf(stft, masked.mixture, mask, thesis_nmf(options),
                                      progress.step(n, corrections.cols()))
                        : complete_lone_stem(stft, stem, mask)) -
        stem;
  }
  return corrections;
}

// The same for the first of two stems, of which a gate let through the `gated` one, given the
// posterior's corrections.
Grid complete_gated(const StemBlock& block, const ChannelGroup& group, Index gated, int rate,
                    Grid corrections) {
  const float sign = gated == 0 ? 1 : -1;
  for (Index n = 0; n < corrections.cols(); ++n) {
    const Index channel = group.channels[n];
    corrections.col(n) =
        sign * gate_correction(block.stem_signal(gated, channel), block.mixture_signal(channel),
                               sign * corrections.col(n), rate);
  }
  return corrections;
}

Posterior complete_together(const Stft& stft, int rate, const StemBlock& block,
                            const ChannelGroup& group, const CompleteOptions& options,
                            const Progress& progress) {
  const Index channels = std::ssize(group.channels);
  Grid mixture(stft.length(), channels);
  Grid stems(stft.length(), channels * (std::ssize(block.stems) - 1));
  for (Index n = 0; n < channels; ++n) mixture.col(n) = block.mixture_signal(group.channels[n]);
  for (Index n = 0; n < stems.cols(); ++n) {
    stems.col(n) = block.stem_signal(n / channels, group.channels[n % channels]);
  }
  return complete_posterior(stft, rate, mixture, stems, group.masked, options, progress);
}

// Adds a group's changes, at the stems' own levels, to `corrections`. The last stem takes what the
// others give up, unless it has changes of its own.
void add_changes(const Posterior& found, const ChannelGroup& group, const StemBlock& block,
                 const MaskCut& cut, std::vector<Samples>& corrections) {
  const Index channels = std::ssize(group.channels);
  const Index changed = found.corrections.cols() / channels;
  const Index count = std::ssize(block.stems);
  for (Index own = 0; own < channels; ++own) {
    const Index channel = group.channels[own];
    Samples changes = Samples::Zero(block.mixture.rows(), count);
    for (Index stem = 0; stem < changed; ++stem)
      changes.col(stem) = block.level.restored(found.corrections.col(stem * channels + own));
    if (changed < count) changes.col(count - 1) = -changes.rowwise().sum().eval();
    if (has_levels(cut.levels)) {
      FlooredStems floored{Samples(changes.rows(), count), cut.levels,
                           count == std::ssize(corrections) && cut.is_level_known};
      floored.levels.resize(count - 1);
      for (Index n = 0; n < count; ++n) floored.binary.col(n) = block.stems[n].col(channel);
      changes = floored.with_levels(changes, found.trust, found.doubt);
    }
    for (Index n = 0; n < std::ssize(corrections); ++n)
      corrections[n].col(channel) += group.masked[own].explained.cast<double>() * changes.col(n);
  }
}

}  // namespace

BlockCompletion complete_block(StemBlock block, Index stems, const MaskCut& cut,
                               const CompleteOptions& options, const Progress& progress) {
  const Stft stft(cut.stft.shifted(-block.start), block.mixture.rows());
  const Index channels = block.mixture.cols();
  BlockCompletion done{
      std::vector<Samples>(stems, Samples::Zero(stft.length(), channels)),
      {.channels = static_cast<double>(channels), .holes = Eigen::ArrayXd::Zero(stems)}};
  const bool is_lone = block.stems.size() == 1;
  if (is_lone && !options.method && !can_complete_lone_stem(cut.stft)) return done;
  block.remove_levels(cut.levels);

  // Channels go in pairs, as left and right, which tell of each other.
  for (Index first = 0; first < channels; first += 2) {
    const Progress part = progress.step(first / 2, ceil_div(channels, 2));
    ChannelGroup group;
    double explained = 0;
    for (Index channel = first; channel < std::min(first + 2, channels); ++channel) {
      MaskedChannel masked(stft, cut, block, channel);
      part(0);
      const double share = masked.explained.cast<double>().mean();
      if (share == 0) continue;
      explained += share;
      for (Index n = 0; n < stems; ++n) done.counts.holes[n] += share * (1 - masked.mask(n).mean());
      group.channels.push_back(channel);
      group.masked.push_back(std::move(masked));
    }
    if (group.channels.empty()) continue;

    Posterior found;
    if (options.method || is_lone) {
      found.corrections = complete_apart(stft, block, group, stems, options, part);
    } else {
      found = complete_together(stft, cut.rate, block, group, options, part);
      if (const auto gated = block.stems.size() == 2 ? gated_stem(group.masked) : std::nullopt) {
        found = {complete_gated(block, group, *gated, cut.rate, std::move(found.corrections)), 0,
                 kGate.trust};
        done.counts.gated += explained;
      }
    }
    done.counts.explained += explained;
    done.counts.doubt += explained * found.doubt;
    add_changes(found, group, block, cut, done.corrections);
  }
  return done;
}

}  // namespace stemfill
