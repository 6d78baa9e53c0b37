#pragma once

#include "stemfill/restore/complete/given_masks.h"
#include "stemfill/restore/complete/posterior.h"

namespace stemfill {

/// Completes a recording's blocks in place, one after another, and keeps count of what it did.
class BlockCompletion {
 public:
  /// `given` is null if the masks are to be recovered. The first `stems` stems are the user's.
  BlockCompletion(const CompleteOptions& options, const StftSettings& stft, const GivenMasks* given,
                  Index stems)
      : options_(options), settings_(stft), given_(given), holes_(stems) {}

  void run(StemBlock& block, const Progress& progress);
  void summarise(CompleteSummary& summary) const;

 private:
  [[nodiscard]] std::optional<MaskedChannel> read_masks(const Stft& stft, const StemBlock& block,
                                                        Index channel) const;
  void run_channels(const Stft& stft, StemBlock& block, Index first, Index count,
                    const Progress& progress);

  const CompleteOptions& options_;
  StftSettings settings_;
  const GivenMasks* given_;

  // Sums over blocks and channels.
  std::vector<double> holes_;
  double doubts_ = 0;
  int seen_ = 0;
  int completed_ = 0;
  int doubted_ = 0;
};

}  // namespace stemfill
