#pragma once

// One pass of PSDTF over the frames of one block, shared among threads.

#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/core/progress.h"

namespace stemfill {

/// What the updates need to know of Y = sum of activation x basis, one column for each frame x.
struct PsdtfPass {
  Grid solutions;  ///< Y^-1 x
  Eigen::ArrayXd log_determinants;
  Grid traces;                                ///< rank x frames: trace(basis Y^-1)
  std::vector<Eigen::MatrixXd> inverse_sums;  ///< for each basis, the sum of activation x Y^-1
};

/// The frames are cut into at most this many runs, each with sums of its own.
constexpr Index kMaxPsdtfRuns = 16;

/// What a pass is to update. The bases need the sums, and the activations the traces too.
enum class PsdtfUpdate { kNothing, kBases, kBoth };

/// Each column of `activations` sums to 1.
PsdtfPass run_psdtf_pass(const std::vector<Eigen::MatrixXf>& bases, const Grid& data,
                         const Grid& activations, PsdtfUpdate update,
                         const Progress& progress = {});

}  // namespace stemfill
