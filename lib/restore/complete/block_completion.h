#pragma once

#include <vector>

#include "restore/complete/identification.h"
#include "restore/complete/stem_block.h"

namespace stemfill {

/// Sums over the channels of blocks.
struct CompletionCounts {
  double channels = 0;
  double explained = 0;  ///< the share of samples that binary masks explain
  // These are weighted by that share.
  Eigen::ArrayXd holes;
  double doubt = 0;
  double gated = 0;  ///< the share where they are a spectral gate's

  void add(const CompletionCounts& more) {
    *this = {channels + more.channels, explained + more.explained, holes + more.holes,
             doubt + more.doubt, gated + more.gated};
  }
};

struct BlockCompletion {
  /// What to add to each of the user's stems.
  std::vector<Samples> corrections;
  CompletionCounts counts;
};

/// Completes a block at the cut's rate, of which the first `stems` stems are the user's.
BlockCompletion complete_block(StemBlock block, Index stems, const MaskCut& cut,
                               const CompleteOptions& options, const Progress& progress);

}  // namespace stemfill
