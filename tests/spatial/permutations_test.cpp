#include "spatial/permutations.h"

#include <numbers>

#include "core/random.h"
#include "spatial/arrival_times.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr Index kOrderedBins = 128;
constexpr Index kOrderedFrames = 200;

// Powers that range over some 40 dB.
Grid random_powers(Index bins, Random& random) {
  return Grid::NullaryExpr(bins, kOrderedFrames,
                           [&] { return static_cast<float>(std::exp(3 * random.normal())); });
}

// In bins 40 to 69, source j holds what was source j + 1. Gives each bin's probability of that.
Signal probabilities_of_truth(const std::vector<Grid>& powers, const std::vector<Grid>& places) {
  const Index sources = std::ssize(powers);
  std::vector<Grid> moved = powers;
  for (Index j = 0; j < sources; ++j) {
    moved[j].middleRows(40, 30) = powers[(j + 1) % sources].middleRows(40, 30);
  }
  const Permutations found = permutations_of(moved, places);
  return Signal::NullaryExpr(kOrderedBins, [&](Index bin) {
    return found.probabilities(bin, bin >= 40 && bin < 70 ? sources : 0);
  });
}

}  // namespace

TEST_CASE("bins that rise and fall together are put in order, where no place is known") {
  Random random(1);
  std::vector<Grid> powers(3);
  for (Grid& power : powers) {
    power =
        random_powers(kOrderedBins, random).pow(0.2F).rowwise() * random_powers(1, random).row(0);
  }
  const std::vector<Grid> places(3, Grid::Constant(kOrderedBins, kOrderedFrames, 1.0F / 3));
  CHECK(probabilities_of_truth(powers, places).minCoeff() > 0.8);
}

TEST_CASE("a loud partial follows the others of its note, and does not vouch for itself") {
  Random random(3);
  std::vector<Grid> powers{random_powers(kOrderedBins, random),
                           random_powers(kOrderedBins, random)};
  const std::vector<Grid> places(2, Grid::Constant(kOrderedBins, kOrderedFrames, 0.5F));
  const Grid note = 1e8F * random_powers(1, random).sqrt();
  powers[1].row(120) += note;
  CHECK(permutations_of(powers, places).support < 0.05);

  for (const Index bin : {5, 15, 25, 35, 45}) powers[0].row(bin) += note;
  const Permutations found = permutations_of(powers, places);
  CHECK(found.probabilities(120, 1) > 0.7);
  CHECK(found.support > 0.1);
}

TEST_CASE("the partials of a few notes are in lockstep, and unrelated bins are not") {
  Random random(4);
  std::vector<Grid> powers{random_powers(kOrderedBins, random),
                           random_powers(kOrderedBins, random)};
  const std::vector<Grid> places(2, Grid::Constant(kOrderedBins, kOrderedFrames, 0.5F));
  CHECK(permutations_of(powers, places).lockstep < 0.3);
  for (Grid& power : powers) power = power.pow(0.05F).rowwise() * random_powers(1, random).row(0);
  CHECK(permutations_of(powers, places).lockstep > 0.95);
}

TEST_CASE("bins that have nothing in common, like single notes, are put in order by their place") {
  constexpr double kSpacing = 8;
  Random random(2);
  const std::vector<Grid> powers{random_powers(kOrderedBins, random),
                                 random_powers(kOrderedBins, random)};
  const Grid delays{{0, 0}, {1e-4F, -0.5e-4F}};
  const Signal turns = Signal::LinSpaced(kOrderedBins, 0, kOrderedBins - 1) *
                       static_cast<float>(2 * std::numbers::pi * kSpacing);
  std::vector<Spectrogram> channels(2, Spectrogram::Zero(kOrderedBins, kOrderedFrames));
  for (Index n = 0; n < 2; ++n) {
    const Spectrogram sound =
        powers[n].sqrt() * (Complex(0, 1) * random_powers(kOrderedBins, random).log()).exp();
    channels[0] += sound;
    channels[1] += sound.colwise() * Eigen::ArrayXcf((Complex(0, -delays(1, n)) * turns).exp());
  }
  std::vector<Grid> places = nearness_to(delays, MicrophoneSpectra(channels), kSpacing);
  CHECK(probabilities_of_truth(powers, places).tail(kOrderedBins - 4).minCoeff() > 0.9);
  std::swap(places[0], places[1]);
  CHECK(probabilities_of_truth(powers, places).tail(kOrderedBins - 4).minCoeff() > 0.9);

  // Without places, the bins stay open.
  for (Grid& place : places) place.setConstant(0.5F);
  CHECK(permutations_of(powers, places).evidence < 0.5);
}

}  // namespace stemfill::test
