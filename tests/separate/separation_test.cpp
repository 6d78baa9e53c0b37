#include "stemfill/separate/separation.h"

#include <mutex>
#include <numbers>

#include "separate/bands.h"
#include "separate/factors/clusters.h"
#include "separate/factors/spatial_model.h"
#include "separating.h"
#include "stemfill/core/parallel.h"
#include "stemfill/restore/ideal_masking.h"
#include "support/support.h"

namespace stemfill::test {

TEST_CASE("every method separates two notes, lowest first") {
  const Stems notes = two_notes();
  for (const auto& [name, method] : kMethodNames) {
    if (blind(method).asks_for_array()) continue;
    CAPTURE(name);
    const Separated found = separated(notes[0] + notes[1], blind(method));
    CHECK(found.summary.method == method);
    CHECK(found.summary.rank == 2);
    CHECK(snr(notes[0], found.stems[0]) > 12);
  }
}

TEST_CASE(
    "the default for notes is PSDTF, which beats masks from any seed, as the exact model does") {
  const Stems notes = two_notes();
  const Samples mixture = notes[0] + notes[1];
  const double masked = snr(notes[0], separated(mixture, blind(Method::kKl)).stems[0]);
  SeparationOptions options = blind();
  SUBCASE("one seed") {}
  SUBCASE("another") { options.seed = 5; }
  SUBCASE("exact") { options.band = kFullBand; }
  const Separated found = separated(mixture, options);
  CHECK(found.summary.method == Method::kPsdtf);
  CHECK(found.summary.band == (options.band ? 129 : 64));
  CHECK(snr(notes[0], found.stems[0]) > masked + 2);
}

TEST_CASE("components beyond the number of sources are grouped") {
  SeparationOptions options = blind();
  const Samples tune = plucks({200, 225, 250, 268, 300, 250, 335, 225, 375, 200}, 1);
  Stems sources;
  SUBCASE("by timing") {
    sources = two_notes();
    options.rank = 8;
  }
  SUBCASE("by timbre") { sources = {tune, drum_hits(tune.rows())}; }
  SUBCASE("by place") {
    Samples other = Samples::Zero(tune.rows(), 1);  // off the beat
    other.middleRows(800, 14400) = plucks({290, 350, 390, 325, 215, 365, 240, 390, 310}, 2);
    sources = {panned(tune, 0.3), panned(other, 1.2)};
  }
  const Separated found = separated(sources[0] + sources[1], options);
  CHECK(found.summary.models > 1);
  if (sources[0].cols() == 2) CHECK(found.summary.warnings.empty());
  CHECK(std::max(snr(sources[0], found.stems[0]), snr(sources[0], found.stems[1])) > 9);
}

TEST_CASE("a blind separation whose runs disagree gets a warning") {
  const Samples duet = melody(24000, kSeparationRate, 1) + melody(24000, kSeparationRate, 2);
  const auto warnings = separated(duet, blind()).summary.warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "unreliable"));
}

TEST_CASE("a long recording keeps each source in its stem, with no seams") {
  constexpr Index kRepeats = 40;  // many blocks, and more than a training set holds
  const Stems notes = two_notes(kRepeats);
  SeparationOptions options = blind();
  options.band = 8;
  const Samples stem = separated(notes[0] + notes[1], options).stems[0];
  const Index period = stem.rows() / kRepeats;
  CHECK(snr(notes[0], stem) > 12);
  for (Index repeat = 2; repeat < kRepeats - 1; ++repeat) {
    CHECK(snr(stem.middleRows(period, period), stem.middleRows(repeat * period, period)) > 70);
  }
}

TEST_CASE("separation depends on neither the thread count nor the level") {
  const Stems notes = two_notes(4);
  const Samples mixture = panned(notes[0], 0.5) + panned(notes[1], 0.9);
  const MemorySource example(plucks({200}, 3), kSeparationRate);
  SeparationOptions options;
  std::vector<Example> examples;
  SUBCASE("blind") {
    options = blind();
    options.band = 8;
  }
  SUBCASE("guided") {
    options.rank = 4;
    examples = {{"low", &example}};
  }
  std::array<Samples, 2> stems;
  with_threads(1, [&] { stems[0] = separated(mixture, options, examples).stems[0]; });
  with_threads(3, [&] { stems[1] = separated(mixture, options, examples).stems[0]; });
  CHECK((stems[0] == stems[1]).all());
  CHECK(snr(stems[0], separated(1e-9 * mixture, options, examples).stems[0] * 1e9) > 50);
}

TEST_CASE("silence, single samples, offsets and many channels come through") {
  Samples gap = noise(3000, 2, 1);
  gap.middleRows(500, 2000) = 0;
  const MemorySource example(noise(10, 1, 2), kSeparationRate);
  for (const Samples& mixture :
       Stems{Samples::Zero(900, 2), noise(1, 1, 1), noise(700, 6, 1), gap,
             Samples::Constant(900, 1, 0.3), noise(900, 1, 1).replicate(1, 2)}) {
    SeparationOptions options = blind(Method::kPsdtf);
    options.iterations = 2;
    CHECK(separated(mixture, options).summary.is_silent == (mixture == 0).all());
    for (const Samples& stem : separated(mixture, {}, {{"hiss", &example}}).stems) {
      CHECK(stem.matrix().norm() <= 1.01 * mixture.matrix().norm());
    }
  }
}

TEST_CASE("a DC offset goes to the last stem and leaves the others as they were") {
  const Stems notes = two_notes();
  const Samples mixture = notes[0] + notes[1];
  CHECK(snr(separated(mixture, blind(Method::kKl)).stems[0],
            separated(mixture + 0.4, blind(Method::kKl)).stems[0]) > 40);
}

TEST_CASE("binary stems are the mixture under a mask of zeros and ones") {
  const Stems notes = two_notes();
  const Samples mixture = notes[0] + notes[1];
  SeparationOptions options = blind(Method::kKl);
  options.binary = true;
  options.stft.window = Window::kRectangular;  // without overlap, the mask can be read back
  options.stft.size = options.stft.hop = 200;
  const Samples stem = separated(mixture, options).stems[0];
  const Stft stft(options.stft.over(thesis_stft(kSeparationRate)), mixture.rows());
  const Spectrogram whole = stft.forward(mixture.cast<float>());
  const Spectrogram kept = stft.forward(stem.cast<float>());
  CHECK(kept.abs().min((whole - kept).abs()).middleCols(1, whole.cols() - 2).maxCoeff() < 1e-4);
  CHECK(snr(notes[0], stem) > 5);
}

TEST_CASE("progress rises to 1 and can cancel") {
  const Stems notes = two_notes();
  std::mutex mutex;
  double furthest = 0;
  separated(notes[0] + notes[1], blind(Method::kKl), {}, Progress([&](double fraction) {
              const std::scoped_lock lock(mutex);
              furthest = std::max(furthest, fraction);
            }));
  CHECK(furthest == doctest::Approx(1));
  const Progress cancel([](double fraction) {
    if (fraction > 0.5) throw Error("stop");
  });
  CHECK(error_of([&] { separated(notes[0], blind(), {}, cancel); }) == "stop");
}

TEST_CASE("the stereo filter cancels what a mask cannot, on every vector target") {
  // The first source is alone in the first third of the frames, and the second in the last.
  const auto spectrum = [](int seed) -> Spectrogram {
    return (Complex(0, 2 * std::numbers::pi_v<float>) * random_grid(37, 90, seed)).exp();
  };
  std::vector<Grid> masks(2, Grid::Constant(37, 90, 0.5));
  Spectrogram first = spectrum(1);
  Spectrogram second = spectrum(2);
  first.rightCols(30) = second.leftCols(30) = 0;
  masks[0].leftCols(30) = 0.999F;
  masks[0].rightCols(30) = 0.001F;
  masks[1] = 1 - masks[0];
  const Spectrograms mixture{first + second * 0.3F, first * Complex(0.2F, 0.4F) + second};
  on_every_vector_target([&] {
    const std::vector<Spectrograms> parts =
        wiener_estimates(mixture, masks, fit_spatial_covariances(mixture, masks, 100));
    CHECK((parts[0][0] - first).abs2().sum() < 0.01 * first.abs2().sum());
    CHECK((parts[0][1] + parts[1][1] - mixture[1]).abs().maxCoeff() < 1e-3);
  });
}

TEST_CASE("bands cover every bin, and transposing moves a partial and keeps its mass") {
  const Bands bands({.size = 4096, .hop = 1024}, 44100);
  CHECK(bands.count() < 800);
  CHECK(bands.spread(Grid::Ones(bands.count(), 1)).sum() == 2049);
  Grid partial = Grid::Zero(bands.count(), 1);
  partial(bands.count_below(5000)) = 1;
  const Grid moved = bands.transposed(partial, 7);
  Index peak = 0;
  moved.col(0).maxCoeff(&peak);
  CHECK(bands.frequency(peak) == doctest::Approx(7492).epsilon(0.005));
  CHECK(moved.sum() == doctest::Approx(1));
  CHECK((bands.transposed(partial, 0) == partial).all());
}

TEST_CASE("clustering finds groups that lie apart") {
  Grid points = random_grid(2, 30, 1);
  for (Index n = 0; n < 30; ++n) points(0, n) += 5 * static_cast<float>(n % 3);
  const std::vector<Index> labels = cluster(points, Eigen::ArrayXf::Ones(30), 3, 4, 0);
  for (Index n = 1; n < 30; ++n) CHECK((labels[n] == labels[0]) == (n % 3 == 0));
  CHECK(labels[1] != labels[2]);
}

}  // namespace stemfill::test
