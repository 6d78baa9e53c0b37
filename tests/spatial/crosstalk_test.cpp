#include "spatial/crosstalk.h"

#include <numbers>

#include "core/random.h"
#include "spatial/unisons.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr Index kSparedBins = 200;
constexpr Index kSparedFrames = 120;

Spectrogram gaussian_cells(float level, Random& random) {
  return level * Spectrogram::NullaryExpr(kSparedBins, kSparedFrames, [&] {
           return Complex{static_cast<float>(random.normal()), static_cast<float>(random.normal())};
         });
}

// The energy of the error that spare_unisons() leaves in `found`, over that of the bleed.
float error_left(const Spectrogram& player, const Spectrogram& bleed, Spectrogram found) {
  MicrophoneSpectra own(std::vector{found});
  spare_unisons(MicrophoneSpectra(std::vector<Spectrogram>{player + bleed}), own);
  for (Index frame = 0; frame < found.cols(); ++frame) own.get_frame(frame, 0, &found(0, frame));
  return (found - player).abs2().sum() / bleed.abs2().sum();
}

// The same for without_crosstalk(), and the first of two players who hear each other through
// `gain`, ten samples late. Both hold one partial at `unison_level`.
float error_with_leak(float gain, float leak, float unison_level) {
  constexpr Index kBins = 257;
  constexpr Index kFrames = 200;
  constexpr Index kPartial = 100;
  Random random(1);
  const auto normal = [&] { return static_cast<float>(random.normal()); };
  const auto gaussian = [&](Index bins) -> Spectrogram {
    return Spectrogram::NullaryExpr(bins, kFrames, [&] { return Complex{normal(), normal()}; });
  };
  const Spectrogram unison = unison_level * gaussian(1);
  std::vector<Spectrogram> own(2);
  for (Spectrogram& player : own) {
    const Spectrogram envelope = gaussian(1).abs2().cast<Complex>();
    player = gaussian(kBins).rowwise() * envelope.row(0);
    player.row(kPartial) += unison;
  }
  const Eigen::ArrayXcf path =
      gain * (Complex(0, -10 * std::numbers::pi_v<float>) * Signal::LinSpaced(kBins, 0, 1)).exp();
  const std::vector<Spectrogram> heard{own[0] + own[1].colwise() * path,
                                       own[1] + own[0].colwise() * path};
  const Grid leaks{{0, leak}, {leak, 0}};
  const MicrophoneSpectra cleaned = without_crosstalk(MicrophoneSpectra(heard), leaks, leaks);
  Spectrogram found(kBins, kFrames);
  for (Index frame = 0; frame < kFrames; ++frame) cleaned.get_frame(frame, 0, &found(0, frame));
  return (found - own[0]).abs2().sum() / (heard[0] - own[0]).abs2().sum();
}

}  // namespace

TEST_CASE("a partial that two players hold in unison is not taken for a leak") {
  CHECK(error_with_leak(0.05F, 0.0025F, 8) < 0.7);
}

TEST_CASE("a leak that was measured under a low cut does not keep the filter that low") {
  CHECK(error_with_leak(0.2F, 1e-6F, 0) < 0.1);
}

TEST_CASE("a loud partial that was taken for bleed is given back, and the true bleed is not") {
  constexpr Index kPartial = 50;
  Random random(1);
  Spectrogram player = gaussian_cells(1, random);
  player.row(kPartial) *= 20;
  const Spectrogram bleed = gaussian_cells(0.3F, random);
  Spectrogram found = player;
  SUBCASE("in phase") { found.row(kPartial) *= 0.7F; }
  SUBCASE("at right angles to what is left") { found.row(kPartial) *= Complex(0.64F, 0.48F); }
  SUBCASE("out of phase") { found.row(kPartial) *= 3; }
  REQUIRE((found - player).abs2().sum() > bleed.abs2().sum());
  CHECK(error_left(player, bleed, found) < 0.2);
}

TEST_CASE("the residue of true bleed is not taken for a unison") {
  // A kick drum, in a band where the player has nothing.
  Random random(1);
  Spectrogram player = gaussian_cells(1, random);
  player.topRows(6) *= 0.01F;
  Spectrogram bleed = gaussian_cells(0.1F, random);
  bleed.topRows(6) *= 30;
  for (const float residue : {0.05F, -0.05F}) {
    CHECK(error_left(player, bleed, player + residue * bleed) < 0.01);
  }
}

TEST_CASE("a doubled part is given back, although none of its partials is loud") {
  Random random(1);
  const Spectrogram player = gaussian_cells(1, random);
  const Spectrogram bleed = gaussian_cells(0.1F, random);
  Spectrogram found = player;
  SUBCASE("in phase") { found *= 0.7F; }
  SUBCASE("at right angles to what is left") { found *= Complex(0.9F, 0.3F); }
  CHECK(error_left(player, bleed, found) < 1.01);
}

TEST_CASE("a slight likeness that is spread over many partials is no doubled part") {
  Random random(1);
  const Spectrogram player = gaussian_cells(1, random);
  const Spectrogram bleed = gaussian_cells(0.15F, random);
  CHECK(error_left(player, bleed, player * Complex(1, 0.09F)) < 0.5);
}

}  // namespace stemfill::test
