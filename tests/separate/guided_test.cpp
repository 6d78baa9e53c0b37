#include <numbers>

#include "io/resampled_source.h"
#include "separate/bands.h"
#include "separate/factors/balance.h"
#include "separating.h"
#include "stemfill/io/audio_reader.h"

namespace stemfill::test {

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

}  // namespace stemfill::test
