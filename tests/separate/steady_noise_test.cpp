#include "separate/noise/floor.h"
#include "separating.h"
#include "stemfill/core/parallel.h"

namespace stemfill::test {
namespace {

constexpr Index kExampleLength = 2 * Index{kSeparationRate};

// Five seconds of notes with pauses, `repeats` times over.
Samples phrases(Index repeats = 1) {
  return plucks({200, 250, 0, 300, 268, 335, 0, 0, 225, 375, 200, 0}, 1).replicate(repeats, 1);
}

// Ten harmonics, whose frequency wanders by this share over ten seconds.
Samples mains_hum(Index length, double wander) {
  constexpr double kTurn = 2 * std::numbers::pi;
  Eigen::ArrayXd time =
      Eigen::ArrayXd::LinSpaced(length, 0, static_cast<double>(length - 1)) / kSeparationRate;
  time += wander * 10 / kTurn * (kTurn / 10 * time).sin();
  Samples hum = 0.002 * noise(length, 1, 7);
  for (int k = 1; k <= 10; ++k) hum += 0.02 / k * (kTurn * 50.03 * k * time + k).sin();
  return hum;
}

struct Denoised {
  Samples wanted;
  double gain;  // in SNR
  std::optional<Index> hum_lines;
};

// The start of `background`, times `example_gain`, is the example, and the rest is added.
Denoised denoised(const Samples& clean, const Samples& background, double example_gain = 1) {
  const MemorySource example(example_gain * background.topRows(kExampleLength), kSeparationRate);
  const Samples noisy = clean + background.bottomRows(clean.rows());
  const Separated found = separated(noisy, {}, {{"noise", &example}});
  return {found.stems[1], snr(clean, found.stems[1]) - snr(clean, noisy), found.summary.hum_lines};
}

Samples hiss_for(const Samples& clean, double level) {
  return level * noise(kExampleLength + clean.rows(), clean.cols(), 3);
}

}  // namespace

TEST_CASE("steady noise is lowered at any level, and from an example at any level") {
  const Samples clean = phrases();
  for (const double level : {0.3, 0.03, 0.003}) {
    for (const double example_gain : {0.1, 1.0, 30.0}) {
      CAPTURE(level);
      CAPTURE(example_gain);
      const Denoised found = denoised(clean, hiss_for(clean, level), example_gain);
      CHECK(found.hum_lines == 0);
      CHECK(found.gain > (level > 0.01 ? 6 : 3));
    }
  }
}

TEST_CASE("a recording without the example's noise keeps its sound") {
  const Samples clean = phrases();
  const MemorySource example(noise(kExampleLength, 1, 1), kSeparationRate);
  CHECK(snr(clean, separated(clean, {}, {{"noise", &example}}).stems[1]) > 45);
}

TEST_CASE("what is left of hiss is steady, with no musical noise") {
  Samples clean = Samples::Zero(40000, 1);
  clean.topRows(19200) = phrases();
  const Samples left = denoised(clean, hiss_for(clean, 0.2)).wanted.bottomRows(19000);
  CHECK(left.matrix().norm() < 0.12 * 0.02 * std::sqrt(19000));
  // For Gaussian noise this is 2; isolated peaks raise it to tens.
  const Grid powers = whole_frame_powers(left.cast<float>(), {Window::kHann, 256, 128});
  CHECK(powers.square().mean() / (powers.mean() * powers.mean()) < 3.5);
}

TEST_CASE("hum is followed in phase, through drift and across blocks") {
  const Samples clean = phrases(3);
  const Index length = kExampleLength + clean.rows();
  const Denoised steady = denoised(clean, mains_hum(length, 0));
  CHECK(steady.hum_lines == 10);
  CHECK(steady.gain > 30);
  CHECK(denoised(clean, mains_hum(length, 5e-4)).gain > 15);
  CHECK(denoised(clean, mains_hum(length, 0), 0.1).gain > 30);
}

TEST_CASE("a second channel with its own noise helps, and a copy changes nothing") {
  const Samples mono = phrases();
  const Samples stereo = mono.replicate(1, 2);
  const double alone = denoised(mono, hiss_for(mono, 0.1)).gain;
  CHECK(denoised(stereo, hiss_for(stereo, 0.1)).gain > alone + 1.5);
  CHECK(denoised(stereo, hiss_for(mono, 0.1).replicate(1, 2)).gain ==
        doctest::Approx(alone).epsilon(0.01));
}

TEST_CASE("noise removal depends on neither the thread count nor the level") {
  const Samples clean = phrases(3).replicate(1, 2);
  const Samples background =
      hiss_for(clean, 0.1) + mains_hum(kExampleLength + clean.rows(), 0).replicate(1, 2);
  std::array<Samples, 2> wanted;
  with_threads(1, [&] { wanted[0] = denoised(clean, background).wanted; });
  with_threads(3, [&] { wanted[1] = denoised(clean, background).wanted; });
  CHECK((wanted[0] == wanted[1]).all());
  CHECK(snr(wanted[0], 1e9 * denoised(1e-9 * clean, 1e-9 * background).wanted) > 60);
}

TEST_CASE("a held note, a drum hit and a tune are not taken for noise") {
  const Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(4000, 0, 3999) / kSeparationRate;
  const Samples held = 0.1 * (2 * std::numbers::pi * 440 * time).sin();
  Samples mixture = phrases();
  mixture.topRows(4000) += held;
  for (const Samples& sound : Stems{held, noise(4000, 1, 1) * (-8 * time).exp(), phrases()}) {
    const MemorySource example(sound, kSeparationRate);
    CHECK(!separated(mixture, {}, {{"sound", &example}}).summary.hum_lines);
  }
}

TEST_CASE("other sound, a click or silence in an example of noise is cut from it") {
  const Samples clean = phrases();
  const Samples noisy = clean + 0.003 * noise(clean.rows(), 1, 1);
  Samples samples = 0.003 * noise(kExampleLength, 1, 2);
  SUBCASE("a note") { samples.bottomRows(1600) += plucks({250}, 1); }
  SUBCASE("a click") { samples.middleRows(2500, 4) += 0.9; }
  SUBCASE("silence") { samples.topRows(2500) = 0; }
  SUBCASE("the whole recording") { samples = noisy; }
  const MemorySource example(samples, kSeparationRate);
  const Separated found = separated(noisy, {}, {{"Room noise", &example}});
  CHECK(snr(clean, found.stems[1]) > snr(clean, noisy) + 2);
  REQUIRE(found.summary.warnings.size() == 1);
  CHECK(contains(found.summary.warnings[0], "only that noise was removed"));
  CHECK(!separated(noisy, {}, {{"human", &example}}).summary.hum_lines);
}

TEST_CASE("a stem named as noise is not given the whole recording") {
  const Samples clean = plucks({200, 250, 300, 268, 335, 225}, 1);
  const MemorySource example(clean, kSeparationRate);
  CHECK(snr(clean, separated(clean, {}, {{"tune", &example}}).stems[0]) > 40);
  CHECK(snr(clean, separated(clean, {}, {{"noise", &example}}).stems[1]) > 40);
}

TEST_CASE("a tenth of a second of hiss serves as its example") {
  const Samples clean = phrases();
  const Samples noisy = clean + 0.03 * noise(clean.rows(), 1, 1);
  const MemorySource example(0.03 * noise(400, 1, 2), kSeparationRate);
  const Separated found = separated(noisy, {}, {{"hiss", &example}});
  CHECK(found.summary.hum_lines == 0);
  CHECK(snr(clean, found.stems[1]) > snr(clean, noisy) + 5);
}

TEST_CASE("rumble is steady noise, though it fills few bins") {
  const Samples clean = phrases();
  Samples rumble = hiss_for(clean, 3e-4);
  for (int pole = 0; pole < 2; ++pole) {
    for (Index n = 1; n < rumble.rows(); ++n) rumble(n, 0) += 0.97 * rumble(n - 1, 0);
  }
  const Denoised found = denoised(clean, rumble);
  CHECK(found.hum_lines.has_value());
  CHECK(found.gain > 10);
}

TEST_CASE("noise that ends halfway is removed, and what follows is kept") {
  const Samples clean = phrases(2);
  Samples background = hiss_for(clean, 0.1);
  background.bottomRows(19200) *= 1e-3;
  const Denoised found = denoised(clean, background);
  CHECK(found.gain > 4);
  CHECK(snr(clean.bottomRows(9600), found.wanted.bottomRows(9600)) > 45);
}

TEST_CASE("noise is a variance beside an example of the wanted sound too") {
  const Samples clean = phrases();
  const Samples noisy = clean + 0.03 * noise(clean.rows(), 1, 1);
  const MemorySource hiss(0.03 * noise(kExampleLength, 2, 2), kSeparationRate);
  const MemorySource tune(plucks({250, 300}, 2), kSeparationRate);
  const Separated found = separated(noisy, {}, {{"tune", &tune}, {"hiss", &hiss}});
  CHECK(found.summary.hum_lines == 0);
  CHECK(snr(clean, found.stems[0]) > snr(clean, noisy) + 6);
}

TEST_CASE("noise removal takes short, gated and many-channel recordings") {
  Samples gap = noise(3000, 2, 1);
  gap.middleRows(500, 2000) = 0;
  const MemorySource example(noise(kExampleLength, 1, 2) + mains_hum(kExampleLength, 0) * 5,
                             kSeparationRate);
  for (const Samples& mixture : Stems{noise(1, 1, 1), noise(30, 2, 1), noise(700, 6, 1), gap,
                                      Samples::Constant(900, 1, 0.3), Samples::Zero(900, 1)}) {
    for (const Samples& stem : separated(mixture, {}, {{"noise", &example}}).stems) {
      CHECK(stem.matrix().norm() <= 1.05 * mixture.matrix().norm());
    }
  }
}

}  // namespace stemfill::test
