#include "spatial/crosstalk.h"

#include <numbers>

#include "core/random.h"
#include "spatial/unisons.h"
#include "support/support.h"

namespace stemfill::test {

TEST_CASE("a partial that two players hold in unison is not taken for a leak") {
  constexpr Index kBins = 257;
  constexpr Index kFrames = 200;
  constexpr Index kPartial = 100;
  constexpr float kLevel = 8;
  Random random(1);
  const auto normal = [&] { return static_cast<float>(random.normal()); };
  const auto gaussian = [&](Index bins) -> Spectrogram {
    return Spectrogram::NullaryExpr(bins, kFrames, [&] { return Complex{normal(), normal()}; });
  };
  const Spectrogram unison = kLevel * gaussian(1);
  std::vector<Spectrogram> own(2);
  for (Spectrogram& player : own) {
    player = gaussian(kBins).rowwise() * gaussian(1).row(0).abs2().cast<Complex>();
    player.row(kPartial) += unison;
  }
  // 26 dB down, and ten samples late.
  const Eigen::ArrayXcf path =
      0.05F * (Complex(0, -10 * std::numbers::pi_v<float>) * Signal::LinSpaced(kBins, 0, 1)).exp();
  const std::vector<Spectrogram> heard{own[0] + own[1].colwise() * path,
                                       own[1] + own[0].colwise() * path};
  const MicrophoneSpectra cleaned =
      without_crosstalk(MicrophoneSpectra(heard), Grid{{0, 0.0025F}, {0.0025F, 0}});
  Spectrogram found(kBins, kFrames);
  for (Index frame = 0; frame < kFrames; ++frame) cleaned.get_frame(frame, 0, &found(0, frame));
  CHECK((found - own[0]).abs2().sum() < 0.65 * (heard[0] - own[0]).abs2().sum());
}

TEST_CASE("a loud partial that was taken for bleed is given back, and the true bleed is not") {
  constexpr Index kBins = 200;
  constexpr Index kFrames = 120;
  constexpr Index kPartial = 50;
  Random random(1);
  const auto gaussian = [&](float level) -> Spectrogram {
    return level * Spectrogram::NullaryExpr(kBins, kFrames, [&] {
             return Complex{static_cast<float>(random.normal()),
                            static_cast<float>(random.normal())};
           });
  };
  Spectrogram player = gaussian(1);
  player.row(kPartial) *= 20;
  const Spectrogram bleed = gaussian(0.3F);
  Spectrogram found = player;
  SUBCASE("in phase") { found.row(kPartial) *= 0.7F; }
  SUBCASE("at right angles to what is left") { found.row(kPartial) *= Complex(0.64F, 0.48F); }
  SUBCASE("out of phase") { found.row(kPartial) *= 3; }
  REQUIRE((found - player).abs2().sum() > bleed.abs2().sum());

  MicrophoneSpectra own(std::vector{found});
  spare_unisons(MicrophoneSpectra(std::vector<Spectrogram>{player + bleed}), own);
  for (Index frame = 0; frame < kFrames; ++frame) own.get_frame(frame, 0, &found(0, frame));
  CHECK((found - player).abs2().sum() < 0.2 * bleed.abs2().sum());
}

}  // namespace stemfill::test
