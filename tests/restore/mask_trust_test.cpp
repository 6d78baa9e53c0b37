// How far a mask is believed: its bias, and the share of a correction that is kept.

#include "restore/complete/mask_bias.h"
#include "restore/complete/shrinkage.h"
#include "spectral/smoothing.h"
#include "stemfill/spectral/stft.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

Grid hiss(int seed) { return noise(48000, 1, seed).cast<float>(); }

// What is kept of a correction to `stem`, whose ideal mask was blurred over this many bins.
Grid kept_of(const Grid& correction, const Grid& deviation, const Grid& stem, const Grid& rest,
             float blur = 0.1F, double drift = 0) {
  const Stft stft({Window::kHann, 512, 256}, stem.rows());
  const Grid lead = stft.forward(stem.col(0)).abs2() - stft.forward(rest.col(0)).abs2();
  const MaskBits bits{(gaussian_smoothed(lead, blur, blur) < 0).cast<float>(),
                      Grid::Ones(lead.rows(), lead.cols()), Signal::Zero(2)};
  return shrunk_corrections(
             {correction, deviation, 0, drift},
             {stft.settings(), stem + rest, stem, PowerFloor(stem + rest, 8000), {bits}}, 8000)
      .corrections;
}

double share_of(const Grid& correction, const Grid& deviation, float blur = 0.1F,
                double drift = 0) {
  return (kept_of(correction, deviation, hiss(1), hiss(2), blur, drift) * correction).sum() /
         correction.square().sum();
}

TEST_CASE("a mask's bias is found, and unequal levels are not taken for one") {
  for (const StftSettings& grid :
       {StftSettings{Window::kHann, 256, 128}, {Window::kBlackman, 256, 64, 0, false, 256}}) {
    const Stft stft(grid, hiss(1).rows());
    const Spectrogram second = stft.forward(hiss(2).col(0));
    for (const float level : {0.5F, 1.0F, 2.0F}) {
      const Spectrogram first = level * stft.forward(hiss(1).col(0));
      for (const float lead : {0.5F, 1.0F, 2.0F}) {
        INFO(grid.describe(), ", level ", level, ", lead ", lead);
        const Grid winner = (first.abs() < lead * second.abs()).cast<float>();
        const Signal biases = biases_of(winner, (first + second).abs(), grid, 2);
        CHECK(std::abs(biases[0] - 0.8 * std::log2(lead)) < 0.15);
        CHECK(biases[1] == -biases[0]);
      }
    }
  }
}

TEST_CASE(
    "a correction is trusted less if it is one way, brief, vague, adrift or from a smooth mask") {
  const Grid broad = 0.7F * hiss(3);
  Grid brief = broad;
  brief.bottomRows(47000) = 0;
  CHECK(share_of(broad, 0.7F * broad) > 0.95);
  CHECK(share_of((hiss(1) + hiss(2)) / 3, broad) < 0.2);
  CHECK(share_of(brief, broad) < 0.6 * share_of(broad, broad));
  CHECK(share_of(broad, 5 * broad) < 0.2);
  CHECK(share_of(broad, 0.7F * broad, 0.1F, 0.6) < 0.5);
  CHECK(share_of(broad, 2 * broad, 3) < 0.7 * share_of(broad, 2 * broad));
}

TEST_CASE("a correction is withheld in a passage where the stems do not overlap") {
  Grid rest = hiss(2);
  rest.bottomRows(8000) /= 100;
  const Grid correction = hiss(3) / 2;
  const Grid kept = kept_of(correction, correction, hiss(1), rest);
  CHECK(kept.topRows(8000).square().sum() > 0.9 * correction.topRows(8000).square().sum());
  CHECK(kept.bottomRows(2000).square().sum() < 0.01 * correction.bottomRows(2000).square().sum());
}

}  // namespace
}  // namespace stemfill::test
