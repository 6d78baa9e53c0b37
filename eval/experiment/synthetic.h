#pragma once

// Chapter 5 of Wake (2024): a 100 x 200 matrix of rank 10, with noise and holes, is completed by
// plain KL-NMF, by both penalties at every weight, and by our self-tuned default.

#include <memory>

#include "experiment/experiment.h"
#include "experiment/sweep.h"

namespace stemfill::experiment {

std::unique_ptr<Experiment> make_synthetic(const SweepOptions& options);

namespace synthetic {

enum Field { kNoise, kSnr, kMissing, kTrial, kFit, kRank, kPenalty, kErrorToTruth, kErrorToHidden };
enum Noise { kUniform, kRayleigh };
enum Fit { kPlain, kCosine, kL1, kDefault };
inline const std::vector<std::string> kNoiseNames{"uniform", "rayleigh"};
inline const std::vector<std::string> kFitNames{"kl", "cosine", "l1", "default"};

constexpr int kTrueRank = 10;

/// summary.csv and the plots of chapter 5.
Findings findings_of(const Rows& rows);

/// Section 4.5: penalties.svg and penalties.csv show what each penalty does to W and H.
std::vector<Document> penalty_pictures(const Sweep& sweep);

/// The product of two matrices of uniform random numbers.
Grid random_low_rank(Index rows, Index columns, Index rank, std::uint64_t seed);

}  // namespace synthetic
}  // namespace stemfill::experiment
