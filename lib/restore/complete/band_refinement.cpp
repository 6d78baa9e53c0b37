#include "restore/complete/band_refinement.h"

#include <algorithm>
#include <utility>

#include "restore/complete/lasting_shift.h"
#include "restore/complete/refinement_grid.h"
#include "restore/complete/refinement_tuning.h"
#include "restore/complete/separation_signs.h"
#include "restore/complete/spatial_steps.h"
#include "restore/complete/stem_models.h"
#include "restore/complete/stem_samples.h"
#include "restore/complete/trust.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// The samples of one channel or of a pair, a column each.
using PairSignals = Grid;

PairSignals pair_inverse(const Stft& stft, const PairSpectra& spectra) {
  PairSignals signals(stft.length(), std::ssize(spectra));
  for (Index c = 0; c < signals.cols(); ++c) signals.col(c) = stft.inverse(spectra[c]);
  return signals;
}

PairSpectra pair_forward(const Stft& stft, const PairSignals& signals) {
  PairSpectra spectra;
  for (const auto& channel : signals.colwise()) spectra.push_back(stft.forward(channel));
  return spectra;
}

// A rule that turns the stems' magnitudes into weights, of which masks are the ratios.
using MaskRule = std::function<std::vector<Grid>(std::vector<Grid> magnitudes)>;

// The rule that raises smoothed magnitudes to a power of 1 or 2.
MaskRule smoothing_rule(float bins, float frames, bool squares) {
  return [=](std::vector<Grid> weights) {
    parallel_for(std::ssize(weights), [&](Index n) {
      weights[n] = gaussian_smoothed(weights[n], bins, frames);
      if (squares) weights[n] = weights[n].square();
    });
    return weights;
  };
}

// The rule that raises a model's magnitudes to a power a little under 2.
MaskRule model_rule(const MaskRule& model) {
  return [=](std::vector<Grid> weights) {
    weights = model(std::move(weights));
    parallel_for(std::ssize(weights), [&](Index n) {
      weights[n] = (kRefinement.exponent * (weights[n] + kMagnitudeFloor).log()).exp();
    });
    return weights;
  };
}

// A weighted sum of the ways from each stem to what masks cut anew from the stems' sum.
class Remasking {
 public:
  Remasking(const Stft& stft, const std::vector<PairSpectra>& stems) : stems_(stems.size()) {
    parallel_for(std::ssize(stems), [&](Index n) { stems_[n] = pair_inverse(stft, stems[n]); });
    sum_ = sum_of(stems_);
    steps_.assign(stems_.size(), PairSignals::Zero(sum_.rows(), sum_.cols()));
  }

  // Adds `weight` (G X - S), with G the rule's masks at this window size. Returns them.
  std::vector<Grid> add(float weight, const MaskRule& rule, Index size) {
    const Stft stft(hann_grid(size), sum_.rows());
    std::vector<Grid> masks(stems_.size());
    parallel_for(std::ssize(stems_),
                 [&](Index n) { masks[n] = pair_magnitudes(pair_forward(stft, stems_[n])); });
    masks = rule(std::move(masks));
    make_shares(masks);
    const PairSpectra sum = pair_forward(stft, sum_);
    parallel_for(std::ssize(stems_), [&](Index n) {
      for (Index c = 0; c < sum_.cols(); ++c) {
        steps_[n].col(c) += weight * (stft.inverse(sum[c] * masks[n]) - stems_[n].col(c));
      }
    });
    return masks;
  }

  [[nodiscard]] const PairSignals& step(Index stem) const { return steps_[stem]; }

 private:
  std::vector<PairSignals> stems_;
  PairSignals sum_;
  std::vector<PairSignals> steps_;
};

PairSpectra sum_over_stems(const std::vector<PairSpectra>& stems) {
  PairSpectra sum = stems.front();
  for (std::size_t n = 1; n < stems.size(); ++n) {
    for (std::size_t c = 0; c < sum.size(); ++c) sum[c] += stems[n][c];
  }
  return sum;
}

// As in a passage of clean tracks that was joined to separated ones.
bool are_apart(const std::vector<PairSpectra>& stems, const PairSpectra& sum) {
  BinMean cosine;
  for (const PairSpectra& stem : stems) {
    for (std::size_t c = 0; c < sum.size(); ++c)
      cosine.add(phase_cosine(stem[c], sum[c] - stem[c]));
  }
  return cosine.value() <= kRefinement.clean_cosine;
}

// How much of a stem S is still in the rest R. Independent sources are uncorrelated, so that is
// the separator's error.
struct Leakage {
  Leakage(const PairSpectra& stem, const PairSpectra& sum)
      : overlap(Grid::Zero(sum[0].rows(), sum[0].cols())) {
    constexpr float kDeviation = 3;  // bins and frames
    constexpr float kFloor = kMagnitudeFloor * kMagnitudeFloor;
    Grid cross = overlap;
    for (std::size_t c = 0; c < sum.size(); ++c) {
      const Spectrogram rest = sum[c] - stem[c];
      cross += (stem[c] * rest.conjugate()).real();
      overlap += (stem[c].abs2() * rest.abs2()).sqrt();
    }
    const Grid around = gaussian_smoothed(overlap, kDeviation, kDeviation);
    cosine = (gaussian_smoothed(cross, kDeviation, kDeviation) / (around + kFloor)).max(0);
    mean_cosine = cross.sum() / (overlap.sum() + kFloor);
    overlap += 1e-3F * around + kFloor * kFloor;
  }

  Grid overlap;       // about |S R|, and positive
  Grid cosine;        // rho: the mean cosine between S and R around each bin
  float mean_cosine;  // the same over all bins
};

// nu. A step whose power lies in a few frames may follow the separator's mistake on one note.
float trust_in_spread(const PairSpectra& step) {
  const Grid power = step.front().abs2() + step.back().abs2();
  const double frames = evenness_of(power) * static_cast<double>(power.cols());
  return trust_in(frames / kRefinement.few_frames, 2);
}

// The terms in a and a', given M - c V, U and the stem's share m of the magnitudes.
PairSpectra spectral_step(PairSpectra step, const PairSpectra& softer, const Leakage& leakage,
                          const PairSpectra& sum, const Grid& share) {
  const Grid sharpening = kRefinement.soft_step * leakage.cosine.square().square();
  for (std::size_t c = 0; c < sum.size(); ++c) {
    step[c] = leakage.cosine * (step[c] - sharpening * softer[c]);  // D
  }
  const LastingShift shift(step, sum, share, kRefinement.lasting_frames);
  const float nu = trust_in_spread(step);
  // A real mask puts S and R in phase however good it is, and then only a steady step is believed.
  const float plain = nu * kRefinement.model_step *
                      trust_in(kRefinement.trusted_cosine * std::sqrt(shift.dwell) /
                               std::max(leakage.mean_cosine, kMagnitudeFloor));
  const float lasting =
      nu * kRefinement.lasting_step * trust_in(shift.steadiness / kRefinement.trusted_shift);
  for (std::size_t c = 0; c < sum.size(); ++c) {
    step[c] = plain * step[c] + lasting * (step[c] + shift.gain * sum[c]);
  }
  return step;
}

}  // namespace

std::vector<PairSpectra> band_refinement(const Stft& stft, const std::vector<PairSpectra>& stems,
                                         bool are_as_cut, const Progress& progress) {
  const Index count = std::ssize(stems);
  const Index size = stft.settings().size;
  const PairSpectra sum = sum_over_stems(stems);
  if (are_apart(stems, sum)) return {stems.size(), PairSpectra(sum.size(), sum.front() * 0)};

  // M - c V. Models of several kinds and sizes err differently, so their mean errs less.
  constexpr int kModels = 3;
  Remasking remasking(stft, stems);
  Remasking softening = remasking;  // U
  softening.add(1, smoothing_rule(0, 2, false), size / 2);
  remasking.add(1.0F / kModels, model_rule(low_rank_models), 4 * size);
  progress(1, kModels + 1);
  remasking.add(1.0F / kModels, model_rule(similar_frame_models), 2 * size);
  progress(2, kModels + 1);
  const auto masks = remasking.add(1.0F / kModels, model_rule(low_rank_models), size);
  progress(3, kModels + 1);
  remasking.add(-kRefinement.blurred_step, smoothing_rule(1.5F, 1.5F, true), 2 * size);

  std::vector<Grid> shares(count);
  parallel_for(count, [&](Index n) { shares[n] = pair_magnitudes(stems[n]); });
  make_shares(shares);
  std::vector<PairSpectra> steps(count);
  if (sum.size() == 2) steps = spatial_steps(stems, sum, masks, power_shares(shares), are_as_cut);

  std::vector<Grid> overlaps(count);
  parallel_for(count, [&](Index n) {
    Leakage leakage(stems[n], sum);
    const PairSpectra spatial = std::exchange(
        steps[n], spectral_step(pair_forward(stft, remasking.step(n)),
                                pair_forward(stft, softening.step(n)), leakage, sum, shares[n]));
    if (!spatial.empty()) {
      const Grid gain = kRefinement.spatial_step * trust_in_spread(spatial) * leakage.cosine.cube();
      for (const Index c : {0, 1}) steps[n][c] += gain * spatial[c];
    }
    overlaps[n] = std::move(leakage.overlap);
  });

  make_shares(overlaps);
  const PairSpectra excess = sum_over_stems(steps);
  parallel_for(count, [&](Index n) {
    for (std::size_t c = 0; c < sum.size(); ++c) steps[n][c] -= excess[c] * overlaps[n];
  });
  return steps;
}

}  // namespace stemfill
