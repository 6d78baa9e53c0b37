#include "restore/complete/source_model.h"

#include <algorithm>

namespace stemfill {

Factors SourceModel::fit(const Grid& data, const Grid& weights, int rank, int iterations,
                         const Factors& start) const {
  NmfOptions options;
  options.rank = rank;
  options.iterations = iterations;
  options.seed = seed_ + rank;
  options.keep_history = false;
  return factorize(data, weights, options, start).factors;
}

// Holes count as faint observations of a quiet sound: left free, NMF would fill them with anything.
Grid SourceModel::guess_holes(const Grid& mixture, const Grid& kept) {
  constexpr float kHoleLevel = 0.1F;
  constexpr float kHoleWeight = 0.07F;
  constexpr int kIterations = 12;
  fine_ = fit(mixture * (kept + kHoleLevel * (1 - kept)), kept + kHoleWeight * (1 - kept), rank_,
              kIterations, {});
  return fine_.product();
}

Grid SourceModel::refit(const Grid& magnitudes, int iterations) {
  fine_ = fit(magnitudes, {}, rank_, iterations, fine_);
  coarse_ = fit(magnitudes, {}, std::max(rank_ / 3, 1), iterations, coarse_);
  Grid power = fine_.product();
  power *= coarse_.product();
  return power;
}

}  // namespace stemfill
