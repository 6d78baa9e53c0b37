#include "restore/complete/cancellation.h"

#include <array>
#include <cmath>

#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {
namespace {

constexpr float kWidestGain = 40;  // dB, either way
constexpr float kGainCell = 0.1F;  // dB

// A column with a row for each cell of gain.
Grid votes_for_gains(const Signal& stem, const Signal& others, Index window) {
  constexpr float kChance = 0.15F;
  constexpr float kExact = 1e-3F;
  constexpr float kLeastPower = 1e-12F;
  const Stft stft({Window::kHann, window, window / 2}, stem.size());
  const Spectrogram a = stft.forward(stem);
  const Spectrogram b = stft.forward(others);
  const auto patches = [](const Grid& grid) { return gaussian_smoothed(grid, 0.8F, 0.55F); };
  const Grid own = patches(a.abs2()) + kLeastPower;
  const Grid rest = patches(b.abs2()) + kLeastPower;
  const Grid left = 1 + patches((a * b.conjugate()).real()) / (own * rest).sqrt() + kExact;

  Grid votes = Grid::Zero(std::lround(2 * kWidestGain / kGainCell) + 1, 1);
  for (Index n = 0; n < left.size(); ++n) {
    if (!(left(n) < kChance)) continue;
    const float decibels = 10 * std::log10(own(n) / rest(n));
    if (std::abs(decibels) < kWidestGain)
      votes(std::lround((decibels + kWidestGain) / kGainCell)) += std::log(kChance / left(n));
  }
  return votes;
}

}  // namespace

double gain_by_cancellation(const Signal& stem, const Signal& others) {
  constexpr std::array<Index, 4> kWindows{128, 512, 2048, 8192};
  constexpr float kScatter = 1.5F;  // dB: of the votes for one gain
  constexpr float kUsualGain = 15;  // dB: the prior's deviation
  constexpr float kStandsOut = 10;  // times the mean; clean tracks reach 7.4
  std::array<Grid, kWindows.size()> each;
  parallel_for(std::ssize(each),
               [&](Index n) { each.at(n) = votes_for_gains(stem, others, kWindows.at(n)); });
  const Signal votes =
      gaussian_smoothed(each[0] + each[1] + each[2] + each[3], kScatter / kGainCell, 0);
  const Signal decibels = Signal::LinSpaced(votes.size(), -kWidestGain, kWidestGain);
  const Signal odds = votes * (-(decibels / kUsualGain).square() / 2).exp();
  Index best = 0;
  const bool stands_out = odds.maxCoeff(&best) > kStandsOut * odds.mean();
  return stands_out ? std::pow(10.0, decibels[best] / 20) : 1;
}

}  // namespace stemfill
