#include "stemfill/separate/separation.h"

#include <mutex>
#include <numbers>

#include "io/resampled_source.h"
#include "separate/balance.h"
#include "separate/bands.h"
#include "separate/clusters.h"
#include "separate/spatial_model.h"
#include "separating.h"
#include "stemfill/core/parallel.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/restore/ideal_masking.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

SeparationOptions blind(std::optional<Method> method = {}) {
  SeparationOptions options;
  options.sources = 2;
  options.method = method;
  return options;
}

Samples panned(const Samples& mono, double angle) {
  return mono.matrix() * Eigen::RowVector2d(std::cos(angle), std::sin(angle));
}

}  // namespace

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
  SUBCASE("by timbre") {
    Samples hits = Samples::Zero(tune.rows(), 1);
    for (Index at = 300; at + 100 < hits.rows(); at += 1100) {
      hits.middleRows(at, 100) = 2 * noise(100, 1, static_cast<int>(at));
    }
    sources = {tune, hits};
  }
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

TEST_CASE("examples guide separation at any rate, and with notes that they lack") {
  const Samples reed = plucks({212, 238, 267, 283, 238, 212}, 1, true);
  const Samples string = plucks({330, 370, 311, 349, 392, 330}, 2);
  const MemorySource reed_example(plucks({200, 225, 252, 283}, 3, true, 11025), 11025);
  const MemorySource string_example(plucks({311, 349, 392}, 4, false, 3000), 3000);
  std::vector<Example> examples{{"reed", &reed_example}, {"string", &string_example}};
  SeparationOptions options;
  std::vector<std::string> names{"reed", "string"};
  SUBCASE("one for each source") {}
  SUBCASE("and a rest") {
    options.rest = true;
    names.emplace_back("rest");
  }
  SUBCASE("two of one source") {
    examples[1] = {"Reed", &reed_example};
    names[1] = "rest";
  }
  const Separated found = separated(reed + string, options, examples);
  CHECK(found.names == names);
  CHECK(snr(reed, found.stems[0]) > snr(reed, reed + string) + 3);
}

TEST_CASE("a source far above the other keeps the notes that its example lacks") {
  // The first half of a recording is the example, and the second is mixed.
  constexpr Index kHalf = 4 * Index{kSeparationRate};
  const auto half = [](const char* name, Index which) {
    const AudioReader file(Path(STEMFILL_ASSETS) / "demo" / name);
    return ResampledSource(file, kSeparationRate).read(which * kHalf, kHalf);
  };
  const MemorySource guitar(half("guitar.flac", 0), kSeparationRate);
  const MemorySource piano(half("piano.flac", 0), kSeparationRate);
  const MemorySource clarinet(half("clarinet.flac", 0), kSeparationRate);
  for (const double level : {0.1, 0.03}) {
    CAPTURE(level);
    const Samples faint = level * half("clarinet.flac", 1);
    const auto gain = [&](const Samples& loud, const std::vector<Example>& examples, Index stem) {
      const Stems stems = separated(loud + faint, {}, examples).stems;
      return snr(loud, stems[stem]) - snr(loud, loud + faint);
    };
    CHECK(gain(half("guitar.flac", 1), {{"guitar", &guitar}}, 0) > -0.05);
    CHECK(gain(half("guitar.flac", 1), {{"clarinet", &clarinet}}, 1) > -0.2);
    CHECK(gain(half("piano.flac", 1), {{"clarinet", &clarinet}, {"piano", &piano}}, 1) > -0.05);
  }
}

TEST_CASE("a mixture of one source stays whole, offset and all, with a warning") {
  const Samples reed = plucks({212, 238, 267, 283, 238, 212}, 1, true) + 0.01;
  const MemorySource reed_example(plucks({200, 225, 252, 283}, 3, true), kSeparationRate);
  const MemorySource string_example(plucks({311, 349, 392}, 4), kSeparationRate);
  const Separated found =
      separated(reed, {}, {{"reed", &reed_example}, {"string", &string_example}});
  CHECK(snr(reed, found.stems[0]) > 50);
  REQUIRE(found.summary.warnings.size() == 1);
  CHECK(contains(found.summary.warnings[0], "was left in 'reed'"));
}

TEST_CASE("stems that are panned apart are not taken for one source") {
  const Stems notes = two_notes();
  const Stft stft({.window = Window::kHann, .size = 256, .hop = 128}, notes[0].rows());
  const Bands bands(stft.settings(), kSeparationRate);
  const auto spectra_of = [&](const Samples& stereo) {
    return Spectrograms{stft.forward(stereo.col(0).cast<float>()),
                        stft.forward(stereo.col(1).cast<float>())};
  };
  const auto dominance = [&](double angle) {
    const Samples first = panned(notes[0], std::numbers::pi / 4 - angle);
    const Spectrograms mixture = spectra_of(first + panned(notes[1], std::numbers::pi / 4 + angle));
    const Grid magnitudes = bands.magnitudes(mixture);
    const Grid share = (bands.magnitudes(spectra_of(first)) / magnitudes).min(1);
    return dominance_of(magnitudes, {BalanceEvidence::kAmongExamples, share, share, share,
                                     panning_of(mixture, bands), -1, -1, -1});
  };
  CHECK(dominance(0.2) < dominance(0) - 5);
}

TEST_CASE("examples that cannot tell two sources apart get a warning") {
  const MemorySource first(plucks({200, 250, 311, 349}, 3), kSeparationRate);
  const MemorySource second(plucks({349, 311, 250, 200}, 4), kSeparationRate);
  const Samples mixture = plucks({200, 250, 200, 250}, 1) + plucks({349, 311, 311, 349}, 2);
  const auto warnings = separated(mixture, {}, {{"a", &first}, {"b", &second}}).summary.warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "cannot tell the sources apart"));
}

TEST_CASE("a blind separation whose runs disagree gets a warning") {
  const Samples duet = melody(24000, kSeparationRate, 1) + melody(24000, kSeparationRate, 2);
  const auto warnings = separated(duet, blind()).summary.warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(contains(warnings[0], "unreliable"));
}

TEST_CASE("a stretch of the mixture is an example like any other") {
  const Stems notes = two_notes();
  const Samples mixture = notes[0] + notes[1];
  const MemorySource opening(mixture.topRows(1600), kSeparationRate);
  const Samples stem = separated(mixture, {}, {{"low", nullptr, TimeRange{0, 0.4}}}).stems[0];
  CHECK((stem == separated(mixture, {}, {{"low", &opening}}).stems[0]).all());
  CHECK(snr(notes[0], stem) > 10);
}

TEST_CASE("aperiodicity tells one note from two") {
  const StftSettings settings{.window = Window::kHann, .size = 256, .hop = 128};
  const Bands bands(settings, kSeparationRate);
  const auto of = [&](const Samples& samples) {
    const Spectrogram spectrum = Stft(settings, samples.rows()).forward(samples.cast<float>());
    return aperiodicity(bands.magnitudes({&spectrum, 1}), bands, settings, kSeparationRate);
  };
  CHECK(of(plucks({200, 250}, 1)) < -3.5);
  CHECK(of(plucks({200, 250}, 1) + plucks({283, 311}, 2)) > -2);
  CHECK(of(noise(4000, 1, 1)) > -0.5);
}

TEST_CASE("every method takes a known noise out of a tune") {
  const Samples tune = plucks({200, 250, 300, 250}, 1);
  const Samples mixture = tune + 0.3 * noise(tune.rows(), 1, 1);
  const MemorySource example(plucks({250, 300, 200}, 2), kSeparationRate);
  const MemorySource hiss(noise(4000, 1, 2), kSeparationRate);
  for (const auto& [name, method] : kMethodNames) {
    if (blind(method).asks_for_array()) continue;
    CAPTURE(name);
    SeparationOptions options;
    options.method = method;
    options.rank = 3;
    options.iterations = 3;
    const Stems stems = separated(mixture, options, {{"tune", &example}, {"hiss", &hiss}}).stems;
    CHECK(snr(tune, stems[0]) > snr(tune, mixture) + 4);
  }
}

TEST_CASE("a long recording keeps each source in its stem, with no seams") {
  constexpr Index kRepeats = 40;  // many blocks, and more than a survey holds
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
