#include "restore/complete/separation_signs.h"

#include <algorithm>

#include "restore/complete/pair_spectra.h"
#include "restore/complete/refinement_tuning.h"

namespace stemfill {
namespace {

constexpr float kPowerFloor = kMagnitudeFloor * kMagnitudeFloor;

// The phase between two spectrograms, in the bins where they are about equally loud.
struct PhaseAgreement {
  PhaseAgreement(const Spectrogram& first, const Spectrogram& second) {
    const Grid powers = first.abs2() + second.abs2() + kPowerFloor;
    const Grid product = first.abs2().sqrt() * second.abs2().sqrt();
    const Grid weights = product.sqrt() * (2 * product / powers).square();
    const Grid cosines = (first * second.conjugate()).real() / (product + kPowerFloor);
    cosine = {(weights * cosines).sum(), weights.sum()};
    double_cosine = (weights * (2 * cosines.square() - 1)).sum();
  }

  BinMean cosine;        // near 1 if one is a positive multiple of the other
  double double_cosine;  // the weighted sum of cos 2 phi, for a multiple of either sign
};

// `target` less `source` through the fixed filter that fits best, by weighted least squares.
Spectrogram less_filtered(const Spectrogram& target, const Spectrogram& source,
                          const Grid& weights) {
  const Spectrogram cross = target * source.conjugate() * weights;
  const Grid powers = source.abs2() * weights + kPowerFloor;
  const Eigen::ArrayXcf filter = cross.rowwise().sum() / powers.rowwise().sum();
  return target - source.colwise() * filter;
}

// `track` less what leaks into it from `other`, as measured where `other` is 6 dB louder.
Spectrogram less_bleed(const Spectrogram& track, const Spectrogram& other) {
  return less_filtered(track, other, (other.abs2() > 4 * track.abs2()).cast<float>());
}

// A mask moves the ratio S / R along the real axis. In any fixed mix of independent sources, the
// ratio moves alike in all directions. This is the mean Re d^2 over the mean |d|^2, for the changes
// d in log(S / R) between two frames of a bin that are less than 1.
BinMean real_motion(const Spectrogram& stem, const Spectrogram& rest) {
  const Grid loudness = (stem.abs2().sqrt() * rest.abs2().sqrt()).sqrt();
  BinMean motion;
  for (const Index lag : {3, 7, 17}) {
    const Index frames = stem.cols() - lag;
    if (frames <= 0) break;
    const Spectrogram later = stem.rightCols(frames) * rest.leftCols(frames);
    const Spectrogram earlier = stem.leftCols(frames) * rest.rightCols(frames);
    // log z is about 2 (z - 1) / (z + 1).
    const Spectrogram changes = (later - earlier) * (later + earlier).conjugate() *
                                (2 / ((later + earlier).abs2() + kPowerFloor * kPowerFloor));
    const Grid sizes = changes.abs2().min(1);
    const Grid weights =
        (sizes < 1).select(loudness.leftCols(frames).min(loudness.rightCols(frames)), 0);
    motion.add(
        {(weights * (2 * changes.real().square().min(1) - sizes)).sum(), (weights * sizes).sum()});
  }
  return motion;
}

BinMean leak_cosine(const Spectrogram& stem, const Spectrogram& rest) {
  constexpr float kWeaker = 0.16F;  // -8 dB
  const Grid power = stem.abs2();
  const Grid weights = (power < kWeaker * rest.abs2()).select(power.sqrt().sqrt(), 0);
  const Spectrogram other = rest - stem;
  const Grid cosines =
      (stem * other.conjugate()).real() / (power.sqrt() * other.abs2().sqrt() + kPowerFloor);
  return {(weights * cosines).sum(), weights.sum()};
}

}  // namespace

BinMean phase_cosine(const Spectrogram& first, const Spectrogram& second) {
  return PhaseAgreement(first, second).cosine;
}

Spectrogram less_filtered_and_faded(const Spectrogram& target, const Spectrogram& source) {
  const Grid weights = (target.abs2() + source.abs2() + kPowerFloor).rsqrt();
  Spectrogram copy = source;
  for (int round = 0; round < 2; ++round) {
    copy = target - less_filtered(target, copy, weights);
    const Grid cross = (target * copy.conjugate()).real() * weights;
    const Grid powers = copy.abs2() * weights + kPowerFloor;
    const Grid gains = cross.colwise().sum() / powers.colwise().sum();
    copy.rowwise() *= gains.row(0).cast<Complex>();
  }
  return target - copy;
}

void SeparationSigns::add(const Spectrogram& stem, const Spectrogram& rest, double scale) {
  const BinMean plain = phase_cosine(stem, rest);
  cosine.add(plain, scale);
  unbled.add(phase_cosine(less_bleed(stem, rest), less_bleed(rest, stem)), scale);
  masked.add(
      {PhaseAgreement(stem, less_filtered_and_faded(rest, stem)).double_cosine, plain.weight},
      scale);
  motion.add(real_motion(stem, rest), scale);
  leak.add(leak_cosine(stem, rest), scale);
}

void SeparationSigns::add(const SeparationSigns& other) {
  cosine.add(other.cosine);
  unbled.add(other.unbled);
  masked.add(other.masked);
  motion.add(other.motion);
  leak.add(other.leak);
}

bool SeparationSigns::is_one_sided(const BinMean* in_mixture, const SeparationSigns& all) const {
  const BinMean others{all.leak.sum - leak.sum, all.leak.weight - leak.weight};
  if (in_mixture == nullptr)
    return std::min(cosine.value(), others.value()) - leak.value() > kRefinement.most_one_sided;
  return in_mixture->value() <= kRefinement.clean_cosine && leak.value() < cosine.value() / 2;
}

bool SeparationSigns::show_a_separator(bool has_error, bool is_lone) const {
  const double discount = has_error ? kRefinement.error_discount : 1;
  // Taking bleed out leaves no agreement of either sign. A poor separator's leak into a lone stem
  // can look like bleed too, but for its motion.
  const bool is_leak = is_lone && motion.value() > kRefinement.sure_motion;
  const double unexplained = is_lone ? std::abs(unbled.value()) : unbled.value();
  const double in_phase = std::min(cosine.value(), is_leak ? 1 : unexplained);
  const double least_motion = std::min(
      kRefinement.least_motion, has_error ? kRefinement.least_motion_share * cosine.value() : 1);
  return in_phase > discount * kRefinement.least_in_phase && motion.value() > least_motion &&
         masked.value() > std::max(discount * kRefinement.least_masked,
                                   kRefinement.least_masked_share * unbled.value());
}

}  // namespace stemfill
