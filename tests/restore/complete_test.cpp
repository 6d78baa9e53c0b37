#include "stemfill/restore/complete/complete.h"

#include <deque>

#include "restore/complete/evidence_kernel.h"
#include "stemfill/core/parallel.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/restore/ideal_masking.h"
#include "stemfill/spectral/stft.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

constexpr int kCutRate = 8000;
using Stems = std::vector<Samples>;

std::deque<MemorySource> as_sources(const Stems& stems, int rate) {
  std::deque<MemorySource> sources;
  for (const Samples& stem : stems) sources.emplace_back(stem, rate);
  return sources;
}

Stems two_tunes(Index length = 24000, Index channels = 1) {
  return {melody(length, kCutRate, 1, channels) + noise(length, channels, 3) / 50,
          melody(length, kCutRate, 2, channels) + noise(length, channels, 4) / 50};
}

struct Cut {
  explicit Cut(const Stems& originals, const MaskingOptions& options = {}, int rate = kCutRate)
      : masks(originals.size()) {
    const auto sources = as_sources(originals, rate);
    const IdealMasking masking(sources_of(sources), options);
    std::deque<MemorySink> sinks;
    for (std::size_t n = 0; n < originals.size(); ++n) sinks.emplace_back(masking.shape());
    masking.run({nullptr, sinks_of(sinks), [&](Index source, const std::vector<Grid>& channels) {
                   Grid& mask = masks[source];
                   mask.conservativeResize(channels[0].rows(), mask.cols() + channels[0].cols());
                   mask.rightCols(channels[0].cols()) = channels[0];
                 }});
    for (MemorySink& sink : sinks) stems.push_back(sink.take());
    stft = masking.stft();
  }

  Stems stems;
  std::vector<Grid> masks;  ///< of the first channel
  StftSettings stft;
};

struct Completed {
  explicit Completed(const Stems& given, const CompleteOptions& options = {},
                     CompleteInputs inputs = {}, int rate = kCutRate) {
    const auto sources = as_sources(given, rate);
    inputs.stems = sources_of(sources);
    std::deque<MemorySink> sinks;
    for (std::size_t n = 0; n < given.size(); ++n) sinks.emplace_back(completed_shape(inputs));
    summary = complete(inputs, options, sinks_of(sinks));
    for (MemorySink& sink : sinks) stems.push_back(sink.take());
  }

  Stems stems;
  CompleteSummary summary;
};

double gain(const Samples& original, const Samples& before, const Samples& after) {
  return snr(original, after) - snr(original, before);
}

MaskingOptions cut_with(const StftSettings& stft) {
  return {{stft.window, stft.size, stft.hop, stft.offset, stft.symmetric}};
}

TEST_CASE("masking in blocks equals masking the whole spectrogram") {
  const Stems originals = two_tunes(300000);
  const Cut cut(originals, cut_with({Window::kHann, 200, 60, -7}));
  const Stft stft(cut.stft, 300000);
  const Spectrogram first = stft.forward(originals[0].cast<float>());
  const Spectrogram second = stft.forward(originals[1].cast<float>());
  const Grid mask = (first.abs2() >= second.abs2()).cast<float>();
  CHECK((cut.masks[0] == mask).all());
  CHECK(snr(stft.inverse(mask * (first + second)).cast<double>(), cut.stems[0]) > 120);
  CHECK(snr(originals[0] + originals[1], cut.stems[0] + cut.stems[1]) > 120);
}

TEST_CASE("completion finds the STFT, improves both stems and keeps their sum") {
  const Stems originals = two_tunes();
  for (const StftSettings& stft : {StftSettings{Window::kBlackman, 1024, 512},
                                   {Window::kHann, 512, 128, -37},
                                   {Window::kHamming, 256, 128, 0, true},
                                   {Window::kSqrtHann, 512, 256},
                                   {Window::kRectangular, 512, 128, -100}}) {
    INFO(stft.describe());
    const Cut cut(originals, cut_with(stft));
    const Completed completed(cut.stems);
    REQUIRE(completed.summary.stft.has_value());
    CHECK(completed.summary.stft.value_or(StftSettings{}).describe() == stft.describe());
    CHECK(completed.summary.holes[0] == doctest::Approx(1 - cut.masks[0].mean()).epsilon(0.01));
    CHECK(gain(originals[0], cut.stems[0], completed.stems[0]) >
          (stft.window == Window::kRectangular ? 0.3 : 1));
    CHECK(snr(cut.stems[0] + cut.stems[1], completed.stems[0] + completed.stems[1]) > 200);
  }
}

TEST_CASE("completion improves each of the demo's three stems") {
  Stems originals;
  for (const char* name : {"clarinet.flac", "guitar.flac", "piano.flac"}) {
    originals.push_back(AudioReader(Path(STEMFILL_ASSETS) / "demo" / name).read(44100, 150000));
  }
  const Cut cut(originals, {}, 44100);
  const Completed completed(cut.stems, {}, {}, 44100);
  for (std::size_t n = 0; n < originals.size(); ++n) {
    CHECK(gain(originals[n], cut.stems[n], completed.stems[n]) > 1);
  }
}

TEST_CASE("stems that stand apart in stereo gain more than one channel does alone") {
  Stems originals = two_tunes();
  const Cut mono(originals);
  const double alone = gain(originals[0], mono.stems[0], Completed(mono.stems).stems[0]);
  originals[0] =
      (originals[0].replicate(1, 2).rowwise() * Eigen::Array2d(1, 0.5).transpose()).eval();
  originals[1] =
      (originals[1].replicate(1, 2).rowwise() * Eigen::Array2d(0.5, 1).transpose()).eval();
  const Cut stereo(originals);
  CHECK(gain(originals[0], stereo.stems[0], Completed(stereo.stems).stems[0]) > alone + 3);
}

TEST_CASE("the doubt rises when the masks are wrong") {
  const Stems originals = two_tunes();
  const Cut ideal(originals);
  const Stft stft(ideal.stft, originals[0].rows());
  const Grid error = (4 * (random_grid(stft.bins(), stft.frames(), 5) - 0.5F)).exp();
  const Spectrogram first = stft.forward(originals[0].cast<float>());
  const Spectrogram second = stft.forward(originals[1].cast<float>());
  const Samples stem =
      stft.inverse((first.abs() * error > second.abs()).cast<float>() * (first + second))
          .cast<double>();
  const Completed poor({stem, originals[0] + originals[1] - stem});
  CHECK(poor.summary.doubt > 0.15);
  CHECK(Completed(ideal.stems).summary.doubt < 0.08);
  CHECK(gain(originals[0], stem, poor.stems[0]) > 1);
}

TEST_CASE("stems without holes pass through bit for bit") {
  const Stems clean = two_tunes();
  for (const Stems& stems : {clean, Stems(2, Samples::Zero(5000, 2)), Stems{clean[0], 0 * clean[1]},
                             Stems(2, noise(1, 1, 1)), two_tunes(100)}) {
    const Completed completed(stems);
    CHECK_FALSE(completed.summary.stft.has_value());
    CHECK((completed.stems[0] == stems[0]).all());
    CHECK((completed.stems[1] == stems[1]).all());
  }
}

TEST_CASE("one stem is enough with its mixture or its mask") {
  const Stems originals = two_tunes();
  const Cut cut(originals);
  const MemorySource mixture(originals[0] + originals[1], kCutRate);
  const MemoryMask mask({cut.masks[0].leftCols(cut.masks[0].cols() - 1)});  // as librosa's can be
  const auto gain_with = [&](const CompleteInputs& inputs) {
    return gain(originals[0], cut.stems[0], Completed({cut.stems[0]}, {}, inputs).stems[0]);
  };
  CHECK(gain_with({{}, &mixture, {}}) > 1);
  CHECK(gain_with({{}, &mixture, {&mask}}) > 1);
  CHECK(gain_with({{}, nullptr, {&mask}}) > 0.05);
  CHECK(contains(error_of([&] { gain_with({}); }), "or its mask"));

  const MemoryMask other({cut.masks[1]});
  const MemoryMask transposed({Grid(cut.masks[0].transpose())});
  CHECK(contains(error_of([&] { gain_with({{}, &mixture, {&other}}); }), "not cut with its mask"));
  CHECK(contains(error_of([&] { gain_with({{}, nullptr, {&other}}); }), "not cut with its mask"));
  CHECK(contains(error_of([&] { gain_with({{}, &mixture, {&transposed}}); }), "transposed"));
}

TEST_CASE("given masks are checked for every stem, and fit at any offset") {
  Stems originals = two_tunes();
  originals.emplace_back(melody(24000, kCutRate, 7) / 2);
  originals.emplace_back(melody(24000, kCutRate, 8) / 3);
  for (const Index offset : {77, -700}) {
    CompleteOptions options;
    options.iterations = 3;
    options.stft.offset = offset;
    const Cut cut(originals, {options.stft});
    std::deque<MemoryMask> masks;
    CompleteInputs inputs;
    for (const Grid& mask : cut.masks)
      inputs.masks.push_back(&masks.emplace_back(std::vector{mask}));
    CHECK(Completed(cut.stems, options, inputs).summary.stft == cut.stft);
    std::swap(inputs.masks[2], inputs.masks[3]);
    CHECK(contains(error_of([&] { Completed(cut.stems, options, inputs); }), "order of the masks"));
  }
}

TEST_CASE("completion depends on neither the level nor the thread count") {
  const Cut cut(two_tunes(12000, 2));
  Samples serial;
  with_threads(1, [&] { serial = Completed(cut.stems).stems[0]; });
  with_threads(3, [&] {
    CHECK((Completed(cut.stems).stems[0] == serial).all());
    for (const double gain : {0.7, 1.3e-9}) {
      const Completed scaled({cut.stems[0] * gain, cut.stems[1] * gain});
      CHECK(snr(serial, scaled.stems[0] / gain) > 100);
    }
  });
}

TEST_CASE("long stems are completed without seams, and left alone where they have no holes") {
  constexpr Index kLength = 900000;  // two blocks
  constexpr Index kClean = 100000;
  constexpr Index kPiece = 4000;
  const Stems originals = two_tunes(kLength);
  Cut cut(originals, cut_with({Window::kHann, 512, 128}));
  for (const int n : {0, 1}) cut.stems[n].bottomRows(kClean) = originals[n].bottomRows(kClean);
  CompleteOptions quick;
  quick.iterations = 3;
  const Completed completed(cut.stems, quick);
  CHECK(completed.summary.unchanged == doctest::Approx(1.0 * kClean / kLength).epsilon(0.01));
  CHECK((completed.stems[0] == originals[0]).bottomRows(kClean - kPiece).all());
  // A seam would be a burst of error, which the masked stem does not have there.
  const auto errors = [&](const Stems& stems) -> Eigen::ArrayXd {
    const Samples error = (stems[0] - originals[0]).topRows(kLength - kClean).square();
    return Eigen::Map<const Samples>(error.data(), kPiece, error.size() / kPiece).colwise().sum();
  };
  const Eigen::ArrayXd ratios = errors(completed.stems) / errors(cut.stems);
  CHECK(ratios.mean() < 0.8);
  CHECK(ratios.maxCoeff() < 1.5);
}

TEST_CASE("the thesis's l1 penalty tames plain KL, which does harm") {
  const Stems originals = two_tunes();
  const Cut cut(originals);
  const auto gain_of = [&](Method method) {
    CompleteOptions options;
    options.method = method;
    options.rank = 10;
    return gain(originals[0], cut.stems[0], Completed(cut.stems, options).stems[0]);
  };
  CHECK(gain_of(Method::kL1) > -1);
  CHECK(gain_of(Method::kKl) < -3);
  CHECK(std::isfinite(gain_of(Method::kCosine)));
}

TEST_CASE("a mask's bit gives the moments of a truncated Gaussian, on every vector target") {
  constexpr Index kCount = 19;
  const Signal mean = Signal::LinSpaced(kCount, -1.5F, 2);
  const Signal ones = Signal::Ones(kCount);
  const Signal zeros = Signal::Zero(kCount);
  Tuning exact{};
  exact.push = 1;
  on_every_vector_target([&] {
    Signal stiffness = zeros;
    Signal pull = zeros;
    Signal variance = zeros;
    update_evidence({kCount, ones.data(), mean.data(), zeros.data(), zeros.data(), ones.data(),
                     ones.data(), stiffness.data(), pull.data(), variance.data()},
                    exact, 2, 1);
    // By quadrature over the positive side, for a complex Gaussian of variance 1.
    const Eigen::ArrayXd at = Eigen::ArrayXd::LinSpaced(1000, 0.003, 5.997);
    for (Index n = 0; n < kCount; ++n) {
      const Eigen::ArrayXd density = (-(at - mean[n]).square()).exp();
      const double first = (density * at).sum() / density.sum();
      const double second = (density * (at - first).square()).sum() / density.sum();
      CHECK(std::abs((mean[n] + pull[n]) / (1 + stiffness[n]) - first) < 0.01);
      CHECK(std::abs(variance[n] - 0.5 - second) < 0.015);
    }
  });
}

}  // namespace
}  // namespace stemfill::test
