#pragma once

#include "restore/complete/given_masks.h"
#include "restore/complete/masked_channel.h"

namespace stemfill {

/// Completes a block in place, and keeps count of what it did.
class BlockCompletion {
 public:
  /// `given` is null if the masks are to be recovered. The first `stems` stems are the user's.
  BlockCompletion(const CompleteOptions& options, const StftSettings& stft, int rate,
                  const GivenMasks* given, Index stems)
      : options_(options), settings_(stft), rate_(rate), given_(given), holes_(stems) {}

  void run(StemBlock& block, const Progress& progress);
  /// Adds the counts of a later block.
  void add(const BlockCompletion& later);
  void summarise(CompleteSummary& summary) const;

 private:
  /// One or two channels of a block that have binary masks.
  struct Group {
    std::vector<Index> channels;
    std::vector<MaskedChannel> masked;
    /// For each sample, from 1 where the masks explain the stems to 0 where they do not.
    std::vector<Signal> trust;
  };

  void add_channel(const Stft& stft, const StemBlock& block, Index channel, Group& group);
  void complete_rectangular(const Stft& stft, Group& group, StemBlock& block,
                            const Progress& progress);
  void complete_together(const Stft& stft, const Group& group, float step, StemBlock& block,
                         const Progress& progress);
  void complete_apart(const Stft& stft, const Group& group, StemBlock& block,
                      const Progress& progress) const;

  const CompleteOptions& options_;
  StftSettings settings_;
  int rate_;
  const GivenMasks* given_;

  std::vector<float> doubts_;
  // Sums over blocks and channels.
  std::vector<double> holes_;
  double trusted_ = 0;
  int seen_ = 0;
  int completed_ = 0;
};

}  // namespace stemfill
