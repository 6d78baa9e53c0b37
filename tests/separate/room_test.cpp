#include "microphones.h"
#include "separate/array/pool.h"
#include "spatial/arrival_times.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::test {
namespace {

// Source n reaches each microphone `step` samples later than the one before.
Stems in_a_room(const Stems& sources, Index channels) {
  Stems images;
  for (int n = 0; n < std::ssize(sources); ++n) {
    const Index step = std::array{2, -3, 0}[n];
    Samples& image = images.emplace_back(sources[n].rows(), channels);
    for (int m = 0; m < channels; ++m)
      image.col(m) = heard_at(sources[n], 24 + step * m, 1, 10 * n + m);
  }
  return images;
}

// Noise from all around at two microphones, which hear its bass alike.
Samples diffuse_noise(Index length, int seed) {
  Samples sound = noise(length, 2, seed);
  sound.col(1) -= delayed(sound.col(1), 1);
  return sound.matrix() * Eigen::Matrix2d{{1, 1}, {0.7, -0.7}};
}

Samples wide_noise(Index length, int seed) { return noise(length, 2, seed); }

// All sources reach the second channel `step` samples late, and then reverberate as that noise.
Stems in_line(const Stems& sources, Index step, const auto& reverberation, Index ring = 600) {
  Stems images;
  for (int n = 0; n < std::ssize(sources); ++n) {
    const Index length = sources[n].rows();
    Samples& image = images.emplace_back(length, 2);
    image << sources[n], delayed(sources[n], step);
    const Samples tail =
        reverberation(ring, 70 + n).colwise() * Eigen::ArrayXd::LinSpaced(ring, 0, -4).exp();
    const Samples echoes = 1.4 * tail / tail.matrix().norm();
    for (Index lag = 1; lag < ring; ++lag) {
      for (int m = 0; m < 2; ++m)
        image.col(m).tail(length - lag) += echoes(lag, m) * sources[n].col(0).head(length - lag);
    }
  }
  return images;
}

// Their correlation, which like SDR does not depend on a stem's level.
double likeness(const Samples& source, const Samples& stem) {
  return (source * stem).sum() / (source.matrix().norm() * stem.matrix().norm());
}

SeparationOptions with_sources(int count, std::optional<Method> method = {}) {
  SeparationOptions options;
  options.sources = count;
  options.method = method;
  return options;
}

}  // namespace

TEST_CASE("the delays of two talkers are found, and a panned mix shows none") {
  const Stems talkers{talker(1), talker(2)};
  const auto times_of = [](const Samples& mixture) {
    const Stft stft({Window::kHann, 256, 64}, mixture.rows());
    const Spectrogram left = stft.forward(mixture.col(0).cast<float>());
    const Spectrogram right = stft.forward(mixture.col(1).cast<float>());
    return arrival_times(std::vector<SpectrogramView>{left, right}, kSeparationRate / 256.0, 2);
  };
  const Stems images = in_a_room(talkers, 2);
  const ArrivalTimes found = times_of(images[0] + images[1]);
  const Signal steps = (found.delays.row(1) - found.delays.row(0)) * kSeparationRate;
  CHECK(std::abs(steps.maxCoeff() - 2) < 0.2);
  CHECK(std::abs(steps.minCoeff() + 3) < 0.2);
  // One short delay explains one of the two.
  CHECK(found.evidence > 0.3);
  CHECK(found.panning < 0.003);
  const ArrivalTimes mix = times_of(panned(talkers[0], talkers[1]));
  CHECK(mix.evidence < 0.05);
  CHECK(mix.panning > 0.3);
}

TEST_CASE("a panned mix with one channel late is not taken for a room") {
  Samples mixture = panned(talker(1, 0.5), talker(2, -0.5)).topRows(kTakeLength / 2);
  mixture.col(1) = delayed(mixture.col(1), 2);
  CHECK(separated(mixture, with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("a panned mix with stereo reverberation is not taken for a room") {
  const Stems sources{talker(1, 0.5, kTakeLength / 2), talker(2, -0.5, kTakeLength / 2)};
  Stems images;
  SUBCASE("as it is") { images = in_line(sources, 0, wide_noise); }
  SUBCASE("with its bass in mono") { images = in_line(sources, 0, diffuse_noise); }
  SUBCASE("with one channel late") { images = in_line(sources, 1, wide_noise); }
  for (int n = 0; n < 2; ++n) images[n].col(n) *= 0.7;
  CHECK(separated(images[0] + images[1], with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("a mix whose panning is lost in its stereo reverberation is not taken for a room") {
  // Steady sounds, for which FastMNMF has only equal shares.
  const Stems sources{noise(kTakeLength / 4, 1, 1), noise(kTakeLength / 4, 1, 2)};
  Stems images = in_line(sources, 0, wide_noise);
  for (int n = 0; n < 2; ++n) images[n].col(n) *= 0.95;
  CHECK(separated(images[0] + images[1], with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("a mix that FastMNMF would only half separate is not taken for a room") {
  const Stems sources{talker(5, 0.5, kTakeLength / 2), talker(6, -0.5, kTakeLength / 2)};
  Stems images = in_line(sources, 0, wide_noise, 200);
  for (int n = 0; n < 2; ++n) images[n].col(n) *= 0.99;
  CHECK(separated(images[0] + images[1], with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("talkers in line are not taken for a mix because their levels differ a little") {
  const Stems talkers{talker(3, 0.5, kTakeLength / 2), talker(4, -0.5, kTakeLength / 2)};
  Stems images = in_line(talkers, 1, wide_noise, 200);
  for (int n = 0; n < 2; ++n) images[n].col(n) *= 0.8;
  const Separated found = separated(images[0] + images[1], with_sources(2));
  CHECK(found.summary.method == Method::kFastMnmf);
  CHECK(snr(images[0], found.stems[0]) > 12);
}

TEST_CASE("mono sound with faint hiss in each channel is not taken for a room") {
  const Samples mono = talker(1, 0, kTakeLength / 4).replicate(1, 2);
  const Samples mixture = mono + 0.003 * noise(mono.rows(), 2, 5);
  CHECK(separated(mixture, with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("sources whose places cannot be found get equal shares, unless a method is named") {
  const Samples mixture = diffuse_noise(kTakeLength / 2, 1);
  const Separated found = separated(mixture, with_sources(2));
  CHECK(snr(mixture / 2, found.stems[0]) > 100);
  CHECK(contains(found.summary.warnings.at(0), "nothing was separated"));
  const Separated forced = separated(mixture, with_sources(2, Method::kFastMnmf));
  CHECK(snr(mixture / 2, forced.stems[0]) < 40);
  CHECK(contains(forced.summary.warnings.at(0), "unreliable"));
}

TEST_CASE("clear stems on which all runs agree are not trusted if their order has little support") {
  const Stems images = in_a_room({talker(1), talker(2)}, 2);
  const Samples mixture = images[0] + images[1];
  const Stft stft({Window::kHann, 1024, 256}, mixture.rows());
  const Spectrograms spectra{stft.forward(mixture.col(0).cast<float>()),
                             stft.forward(mixture.col(1).cast<float>())};
  ArrayProblem problem{MicrophoneSpectra(spectra),
                       {},
                       kSeparationRate / 1024.0,
                       Grid{{0, 0}, {2, -3}} / kSeparationRate};
  problem.power = problem.scales = Signal::Ones(problem.spectra.rows());
  problem.spectra.scale((problem.spectra.mean_power() + 1e-20F).rsqrt());
  problem.places = nearness_to(problem.delays, problem.spectra, problem.spacing);
  std::vector<ArrayFit> fits = fit_array(problem, {}, {});
  CHECK(ArrayPool(fits, problem).trust.minCoeff() == 1);
  SUBCASE("and a partial with most of the power is shared unless its place confirms it") {
    problem.scales[200] = 30;
    CHECK(ArrayPool(fits, problem).certainties[200] > 0.5);
    for (ArrayFit& fit : fits) fit.permutations.placed = 0;
    const Signal certainties = ArrayPool(fits, problem).certainties;
    CHECK(certainties[200] < 0.1);
    CHECK(certainties[100] > 0.9);
  }
  SUBCASE("as with a few loud partials, where each stem may lose 2 dB") {
    for (ArrayFit& fit : fits) fit.permutations.support = 0.28F;
    CHECK(ArrayPool(fits, problem).trust.maxCoeff() == 0);
  }
  SUBCASE("or if the stems are somewhat alike, and their few loud bins can fail together") {
    for (ArrayFit& fit : fits) {
      mix_sources(Eigen::MatrixXf{{0.85F, 0.15F}, {0.15F, 0.85F}}, fit);
      fit.permutations.lockstep = 1;
    }
    // Over many partials the errors average out.
    CHECK(ArrayPool(fits, problem).trust.minCoeff() > 0.8);
    problem.scales.tail(problem.scales.size() - 100) = 0;
    std::vector<ArrayFit> independent = fits;
    for (ArrayFit& fit : independent) fit.permutations.lockstep = 0.5F;
    CHECK(ArrayPool(independent, problem).trust.minCoeff() > 0.8);
    CHECK(ArrayPool(fits, problem).trust.maxCoeff() == 0);
  }
}

TEST_CASE("no stem is left with only the reverberation of two sources") {
  // A low drum and a high one in nearly one direction, which are struck together.
  Samples low = Samples::Zero(kTakeLength, 1);
  Samples high = low;
  const Eigen::ArrayXd decay = Eigen::ArrayXd::LinSpaced(600, 0, -6).exp();
  for (int beat = 0; beat < 24; ++beat) {
    low.middleRows(1600 * beat, 600) = noise(600, 1, beat) * decay;
    high.middleRows(1600 * beat, 600) = noise(600, 1, 50 + beat) * decay;
  }
  for (int pole = 0; pole < 12; ++pole) {
    low += delayed(low, 1);
    high -= delayed(high, 1);
  }
  const Stems images = in_line({low / 2, high}, 2, wide_noise);
  const Samples mixture = images[0] + images[1];
  const Separated found = separated(mixture, with_sources(2));
  CHECK(found.summary.method == Method::kFastMnmf);
  for (int n = 0; n < 2; ++n)
    CHECK(likeness(images[n], found.stems[n]) > likeness(images[n], mixture) - 1e-3);
}

TEST_CASE("a source that is alone in its band keeps its reverberation") {
  Samples low = talker(1);
  Samples high = talker(2);
  for (int pole = 0; pole < 6; ++pole) {
    low = (low + delayed(low, 1)) / 2;
    high = (high - delayed(high, 1)) / 2;
  }
  const Stems images{in_line({low}, 2, wide_noise, 1500)[0],
                     in_line({high}, -3, wide_noise, 1500)[0]};
  const Separated found = separated(images[0] + images[1], with_sources(2));
  CHECK(found.summary.method == Method::kFastMnmf);
  CHECK(snr(images[0], found.stems[0]) > 12);
}

TEST_CASE("a stem that holds no source stays an equal share, and the others are still separated") {
  const Stems images = in_a_room({talker(1, 0.5), talker(2, -0.5)}, 3);
  const Samples mixture = images[0] + images[1] + 0.003 * noise(kTakeLength, 3, 5);
  const Separated found = separated(mixture, with_sources(3));
  const auto best = [&](const auto& score) {
    return std::max({score(found.stems[0]), score(found.stems[1]), score(found.stems[2])});
  };
  CHECK(best([&](const Samples& stem) { return snr(mixture / 3, stem); }) > 100);
  for (const Samples& image : images)
    CHECK(best([&](const Samples& stem) { return likeness(image, stem); }) > 0.95);
  CHECK(contains(found.summary.warnings.at(0), "unreliable"));
}

TEST_CASE("talkers in line with the microphones lose nothing") {
  const Stems talkers{talker(1, 0.1), talker(2, -0.1)};
  Stems images;
  SUBCASE("close together") { images = in_line(talkers, 0, diffuse_noise); }
  SUBCASE("so far apart that their bass and their delay differ") {
    images = in_line(talkers, 1, wide_noise);
  }
  const Samples mixture = images[0] + images[1];
  const Separated found = separated(mixture, with_sources(2));
  CHECK(found.summary.method == Method::kFastMnmf);
  const bool is_swapped = snr(images[0], found.stems[1]) > snr(images[0], found.stems[0]);
  for (int n = 0; n < 2; ++n)
    CHECK(snr(images[n], found.stems[is_swapped ? 1 - n : n]) > snr(images[n], mixture / 2) - 0.05);
}

TEST_CASE("ILRMA on copies of one channel says what was done") {
  const SeparationSummary summary =
      separated(talker(1, 0, 4000).replicate(1, 2), with_sources(2, Method::kIlrma)).summary;
  CHECK(summary.method == Method::kFastMnmf);
  CHECK(contains(summary.warnings.at(0), "fastmnmf was used"));
  CHECK(contains(summary.warnings.at(1), "one sound"));
}

TEST_CASE("talkers in a room are separated at every microphone, the dullest first") {
  const Stems talkers{talker(1, 0.5), talker(2, -0.5)};
  Index channels = 2;
  double polarity = 1;
  std::optional<Method> method;
  SUBCASE("by default") {}
  SUBCASE("by ILRMA") { method = Method::kIlrma; }
  SUBCASE("with eight microphones") { channels = 8; }
  SUBCASE("with one wired the other way round") { polarity = -1; }
  Stems images = in_a_room(talkers, channels);
  for (Samples& image : images) image.col(1) *= polarity;
  const Separated found = separated(images[0] + images[1], with_sources(2, method));
  CHECK(found.summary.method == method.value_or(Method::kFastMnmf));
  CHECK(snr(images[0], found.stems[0]) > 12);
}

TEST_CASE("microphones may be three metres apart") {
  constexpr Index kDelay = kSeparationRate * 9 / 1000;
  Stems images(2, Samples(kTakeLength, 2));
  images[0] << talker(1, 0.5), heard_at(talker(1, 0.5), kDelay, 0.7, 1);
  images[1] << heard_at(talker(2, -0.5), kDelay, 0.7, 2), talker(2, -0.5);
  const Separated found = separated(images[0] + images[1], with_sources(2));
  CHECK(found.summary.method == Method::kFastMnmf);
  CHECK(snr(images[0], found.stems[0]) > 12);
}

TEST_CASE("two microphones separate three talkers") {
  const Stems images = in_a_room({talker(1), talker(2), talker(3)}, 2);
  const Stems stems = separated(images[0] + images[1] + images[2], with_sources(3)).stems;
  double sum = 0;
  for (const Samples& image : images) {
    sum += std::max({snr(image, stems[0]), snr(image, stems[1]), snr(image, stems[2])});
  }
  constexpr double kOfEqualShares = 1.8;
  CHECK(sum / 3 > kOfEqualShares + 1.5);
}

TEST_CASE(
    "silent and doubled microphones, the level and the thread count change little or nothing") {
  const Stems images = in_a_room({talker(1, 0.5), talker(2, -0.5)}, 2);
  Samples mixture = Samples::Zero(kTakeLength, 4);
  mixture.middleCols(1, 2) = images[0] + images[1];
  mixture.col(3) = mixture.col(1);
  Samples serial;
  with_threads(1, [&] { serial = separated(mixture, with_sources(2)).stems[0]; });
  CHECK(snr(images[0], serial.middleCols(1, 2)) > 10);
  CHECK(serial.col(0).abs().maxCoeff() < 1e-3);
  with_threads(3, [&] {
    CHECK((separated(mixture / 1024, with_sources(2)).stems[0] * 1024 == serial).all());
  });
  for (const Samples& odd : {Samples(0 * mixture), Samples(mixture.topRows(7))}) {
    CHECK(separated(odd, with_sources(2, Method::kFastMnmf)).stems[0].allFinite());
  }
}

TEST_CASE("examples name the talkers in a room") {
  const Stems images = in_a_room({talker(1, 0.9), talker(2, -0.9)}, 2);
  const MemorySource dull(talker(3, 0.9), kSeparationRate);
  const MemorySource bright(talker(4, -0.9), kSeparationRate);
  SeparationOptions options;
  options.method = Method::kFastMnmf;
  const Separated found =
      separated(images[0] + images[1], options, {{"bright", &bright}, {"dull", &dull}});
  CHECK(snr(images[1], found.stems[0]) > 10);
}

}  // namespace stemfill::test
