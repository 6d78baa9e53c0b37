#include "stemfill/restore/complete/complete.h"

#include <numbers>

#include "restore/cutting.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/io/audio_reader.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::test {
namespace {

TEST_CASE("masking in blocks equals masking the whole spectrogram") {
  const Stems originals = two_tunes(300000);
  const CutStems cut(originals, cut_with({Window::kHann, 200, 60, -7}));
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
    const CutStems cut(originals, cut_with(stft));
    const Completed completed(cut.stems);
    REQUIRE(completed.summary.stft.has_value());
    CHECK(completed.summary.stft == stft);
    CHECK(completed.summary.holes[0] == doctest::Approx(1 - cut.masks[0].mean()).epsilon(0.01));
    CHECK(gain(originals[0], cut.stems[0], completed.stems[0]) > 1);
    CHECK(snr(cut.stems[0] + cut.stems[1], completed.stems[0] + completed.stems[1]) > 200);
  }
}

TEST_CASE("completion improves each of the demo's three stems") {
  Stems originals;
  for (const char* name : {"clarinet.flac", "guitar.flac", "piano.flac"}) {
    originals.push_back(AudioReader(Path(STEMFILL_ASSETS) / "demo" / name).read(44100, 150000));
  }
  const CutStems cut(originals, {}, 44100);
  const Completed completed(cut.stems, {}, {}, 44100);
  for (std::size_t n = 0; n < originals.size(); ++n) {
    CHECK(gain(originals[n], cut.stems[n], completed.stems[n]) > 1);
  }
}

TEST_CASE("stems that stand apart in stereo gain more than one channel does alone") {
  Stems originals = two_tunes();
  const CutStems mono(originals);
  const double alone = gain(originals[0], mono.stems[0], Completed(mono.stems).stems[0]);
  originals[0] =
      (originals[0].replicate(1, 2).rowwise() * Eigen::Array2d(1, 0.5).transpose()).eval();
  originals[1] =
      (originals[1].replicate(1, 2).rowwise() * Eigen::Array2d(0.5, 1).transpose()).eval();
  const CutStems stereo(originals);
  CHECK(gain(originals[0], stereo.stems[0], Completed(stereo.stems).stems[0]) > alone + 3);
}

TEST_CASE("mono stems that were saved as stereo come out as the mono ones do") {
  const CutStems mono(two_tunes());
  const Completed doubled({mono.stems[0].replicate(1, 2), mono.stems[1].replicate(1, 2)});
  const Samples change = Completed(mono.stems).stems[0] - mono.stems[0];
  CHECK(snr(change, doubled.stems[0].col(1) - mono.stems[0]) > 25);
}

// The part of the mixture in which `source` is `lead` times as loud as the rest.
Samples cut_with_lead(const Samples& source, const Samples& rest, const StftSettings& grid,
                      float lead) {
  const Stft stft(grid, source.rows());
  const Spectrogram first = stft.forward(source.cast<float>());
  const Spectrogram second = stft.forward(rest.cast<float>());
  const Grid mask = (first.abs() > lead * second.abs()).cast<float>();
  return stft.inverse(mask * (first + second)).cast<double>();
}

TEST_CASE("masks with a local criterion gain too") {
  const Stems originals = two_tunes();
  for (const float lead : {0.4F, 2.5F}) {
    const Samples stem = cut_with_lead(originals[0], originals[1], {Window::kHann, 512, 256}, lead);
    const Completed completed({stem, originals[0] + originals[1] - stem});
    CHECK(gain(originals[0], stem, completed.stems[0]) > 0.85);
  }
}

TEST_CASE("a voice and a hum that a mask parted all but perfectly lose nothing") {
  const Eigen::ArrayXd turn = Eigen::ArrayXd::LinSpaced(6 * kCutRate, 0, 6 * kCutRate - 1) *
                              (2 * std::numbers::pi / kCutRate);
  const Eigen::ArrayXd phase = 190 * turn + 25 * (1.7 * turn).sin();
  Samples voice = Samples::Zero(turn.size(), 1);
  for (int k = 1; k <= 8; ++k) voice += (k * phase).sin() * (1.3 * turn).sin().max(0).square() / k;
  const Samples hum = (50 * turn).sin();
  for (const auto& [size, lead] : {std::pair(512, 2.0F), {1024, 0.5F}, {1024, 2.0F}}) {
    const Samples stem = cut_with_lead(voice, hum, {Window::kHamming, size, size / 4}, lead);
    const Completed completed({stem, voice + hum - stem});
    REQUIRE(completed.summary.stft.has_value());
    CHECK(gain(voice, stem, completed.stems[0]) > -0.1);
  }
}

TEST_CASE("a passage far quieter than the rest of its block gains too") {
  constexpr Index kQuiet = 16000;
  Stems originals = two_tunes(3 * kQuiet);
  for (Samples& original : originals) original.bottomRows(kQuiet + 4000) /= 300;
  const Stems stems = CutStems(originals).stems;
  const Samples completed = Completed(stems).stems[0];
  CHECK(gain(originals[0], stems[0], completed) > 1);
  CHECK(gain(originals[0].bottomRows(kQuiet), stems[0].bottomRows(kQuiet),
             completed.bottomRows(kQuiet)) > 0.5);
}

TEST_CASE("the doubt rises when the masks are wrong") {
  const Stems originals = two_tunes();
  const CutStems ideal(originals);
  const Stft stft(ideal.stft, originals[0].rows());
  const Grid error = (4 * (random_grid(stft.bins(), stft.frames(), 5) - 0.5F)).exp();
  const Spectrogram first = stft.forward(originals[0].cast<float>());
  const Spectrogram second = stft.forward(originals[1].cast<float>());
  const Samples stem =
      stft.inverse((first.abs() * error > second.abs()).cast<float>() * (first + second))
          .cast<double>();
  const Completed poor({stem, originals[0] + originals[1] - stem});
  CHECK(poor.summary.doubt.value_or(0) > 0.1);
  CHECK(Completed(ideal.stems).summary.doubt.value_or(1) < 0.05);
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
  const CutStems cut(originals);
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
    const CutStems cut(originals, {options.stft});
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
  const CutStems cut(two_tunes(12000, 2));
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
  constexpr Index kLength = 1200000;  // two blocks
  constexpr Index kClean = 100000;
  constexpr Index kPiece = 4000;
  const Stems originals = two_tunes(kLength);
  CutStems cut(originals, cut_with({Window::kHann, 512, 128}));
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
  const CutStems cut(originals);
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

TEST_CASE("every window gains on steady partials, whose leakage decides distant bins") {
  const auto tone = [](double pitch, int seed) {
    const Waveform time = Waveform::LinSpaced(32000, 0, 4);
    const Waveform phase = 2 * std::numbers::pi * pitch * time + 0.6 * (29 * time + seed).sin();
    Samples sound = noise(32000, 1, seed) / 1000;
    for (int k = 1; k <= 6; ++k) sound += 0.1 / k * (k * phase).sin() * (1.2 + (seed * time).sin());
    return sound;
  };
  const Stems originals{tone(220, 2), tone(293, 3)};
  for (const auto& [name, window] : kWindowNames) {
    INFO(name);
    const CutStems cut(originals, cut_with({window, 256, 64}));
    CHECK(gain(originals[0], cut.stems[0], Completed(cut.stems).stems[0]) > 0.5);
  }
}

TEST_CASE("masks are found between held notes whose partials nearly meet") {
  const auto tone = [](double pitch, double vibrato) {
    const Waveform time = Waveform::LinSpaced(40000, 0, 5);
    const Waveform phase = 2 * std::numbers::pi * pitch * (time + vibrato * (31.4 * time).sin());
    Samples sound = Samples::Zero(40000, 1);
    for (int k = 1; k <= 6; ++k) sound += 0.1 / k * (k * phase).sin();
    return sound;
  };
  const CutStems cut({tone(196, 6e-5), tone(392.5, 2e-5)}, cut_with({Window::kHamming, 512, 128}));
  CHECK(Completed(cut.stems).summary.stft == cut.stft);
}

TEST_CASE("low drums at short windows, and a kick beside a sub-bass, are found and not harmed") {
  constexpr int kRate = 44100;
  const auto drum = [](double pitch, double decay, Index period, int seed) {
    const Waveform time = Waveform::LinSpaced(period, 0, static_cast<double>(period) / kRate);
    const Samples hit = 0.2 * (2 * std::numbers::pi * pitch * time).sin() * (-decay * time).exp() +
                        0.3 * noise(period, 1, seed) * (-40 * time).exp();
    return Samples(hit.replicate(8, 1).topRows(88200));
  };
  for (const auto& [other, stft] :
       {std::pair(drum(100, 8, 16000, 2), StftSettings{Window::kHann, 256, 128}),
        std::pair(drum(100, 8, 16000, 2), StftSettings{Window::kHann, 512, 128}),
        std::pair(drum(41, 0.5, 29000, 2), StftSettings{Window::kHann, 4096, 2048})}) {
    INFO(stft.describe());
    const Stems originals{drum(55, 8, 22050, 1), other};
    const CutStems cut(originals, cut_with(stft), kRate);
    const Completed completed(cut.stems, {}, {}, kRate);
    CHECK(completed.summary.stft == stft);
    CHECK(gain(originals[0], cut.stems[0], completed.stems[0]) > 0);
  }
}

TEST_CASE("drums lose nothing to masks from blurred powers through a leaky window") {
  constexpr Index kLength = 4 * kCutRate;
  const auto drum = [](double pitch, Index period, int seed) {
    const Waveform time = Waveform::LinSpaced(period, 0, static_cast<double>(period) / kCutRate);
    const Waveform hit = (2 * std::numbers::pi * pitch * time).sin() * (-25 * time).exp() +
                         noise(period, 1, seed) * (-60 * time).exp();
    return Samples(hit.replicate(kLength / period + 1, 1).topRows(kLength) / 3);
  };
  const Stems originals{drum(60, 6000, 1), drum(170, 9000, 2)};
  for (const Window window : {Window::kHamming, Window::kRectangular}) {
    for (const Index hop : {128, 256}) {
      INFO(name_of(kWindowNames, window), " ", hop);
      const Stft stft({window, 512, hop}, kLength);
      const Spectrogram first = stft.forward(originals[0].cast<float>());
      const Spectrogram second = stft.forward(originals[1].cast<float>());
      const Grid mask = (gaussian_smoothed(first.abs2() - second.abs2(), 2, 2) > 0).cast<float>();
      const Samples stem = stft.inverse(mask * (first + second)).cast<double>();
      CompleteOptions options;
      options.stft = cut_with(stft.settings()).stft;
      const Completed completed({stem, originals[0] + originals[1] - stem}, options);
      CHECK(completed.summary.unchanged < 0.5);
      CHECK(gain(originals[0], stem, completed.stems[0]) > -0.05);
    }
  }
}

// The bins of the mixture that are well above the mean magnitude of the rest.
Samples through_gate(const Samples& sound, const Samples& rest, const StftSettings& grid) {
  const Stft stft(grid, sound.rows());
  const Spectrogram noisy = stft.forward((sound + rest).cast<float>());
  const Signal thresholds = 2.5F * stft.forward(rest.cast<float>()).abs().rowwise().mean();
  const Grid kept = (noisy.abs().colwise() - thresholds > 0).cast<float>();
  return stft.inverse(kept * noisy).cast<double>();
}

TEST_CASE("a gate is not opened further to a noise that comes and goes") {
  const Samples tune = melody(40000, kCutRate, 5) / 2;
  const Waveform phases = Waveform::LinSpaced(40000, 0, 2 * std::numbers::pi * 7);
  const Samples bursts = noise(40000, 1, 6) * (phases.sin() > 0.3).cast<double>();
  const MemorySource mixture(tune + bursts, kCutRate);
  const Samples gated = through_gate(tune, bursts, {Window::kHann, 256, 64});
  const Completed completed({gated}, {}, {{}, &mixture, {}});
  REQUIRE(contains(completed.summary.notes.back(), "noise gate"));
  CHECK(gain(tune, gated, completed.stems[0]) > -0.15);
}

TEST_CASE("a stem that kept only a few bins is no gate's, and keeps its sound") {
  for (const double level : {1 / 16.0, 1 / 32.0}) {
    CAPTURE(level);
    const Stems originals{level * noise(24000, 1, 1), noise(24000, 1, 2)};
    const Stems stems = CutStems(originals, cut_with({Window::kBlackman, 1024, 512})).stems;
    const Completed completed(stems);
    REQUIRE(completed.summary.stft);
    CHECK(!contains(completed.summary.notes.back(), "noise gate"));
    CHECK(completed.stems[0].square().sum() > stems[0].square().sum() / 2);
  }
}

TEST_CASE("a spectral gate is told from a separator's masks, and softened") {
  const Samples tune = melody(40000, kCutRate, 5);
  const Samples hiss = noise(40000, 1, 6) / 3;
  const Waveform mains = Waveform::LinSpaced(40000, 0, 2 * std::numbers::pi * 250);
  const Samples hum = hiss / 30 + (mains.sin() + (3 * mains).sin() + (7 * mains).sin()) / 30;
  for (const auto& [rest, grid] : {std::pair(hiss, StftSettings{Window::kHann, 256, 64}),
                                   {hiss, {Window::kHann, 256, 128}},
                                   {hum, {Window::kHann, 1024, 256}}}) {
    INFO(grid.describe());
    const MemorySource mixture(tune + rest, kCutRate);
    const Samples gated = through_gate(tune, rest, grid);
    const Completed completed({gated}, {}, {{}, &mixture, {}});
    CHECK(contains(completed.summary.notes.back(), "noise gate"));
    CHECK(gain(tune, gated, completed.stems[0]) > 0.3);
  }
  CHECK(
      contains(Completed(CutStems({tune, hiss}).stems).summary.notes.back(), "holes were filled"));
}

TEST_CASE(
    "masks fit as SciPy's ShortTimeFFT gives them, with every frame that touches the signal") {
  const Stems originals = two_tunes(23456);
  for (const StftSettings& grid :
       {StftSettings{Window::kHann, 512, 128}, {Window::kHann, 400, 110}}) {
    INFO(grid.describe());
    // Its first frame is centred one hop before the signal, and its last is the last to reach it.
    const Stft stft(grid, 23456 + 4 * grid.hop);
    std::vector<Spectrogram> spectra;
    for (const Samples& original : originals) {
      Signal padded = Signal::Zero(stft.length());
      padded.segment(grid.hop, 23456) = original.cast<float>();
      spectra.push_back(stft.forward(padded));
    }
    const Grid first = (spectra[0].abs2() > spectra[1].abs2()).cast<float>();
    const Samples stem =
        stft.inverse(first * (spectra[0] + spectra[1])).segment(grid.hop, 23456).cast<double>();
    const MemoryMask mask({first.leftCols(1 + ceil_div(23456 + grid.size / 2, grid.hop))});
    const Completed completed({stem, originals[0] + originals[1] - stem}, {},
                              {{}, nullptr, {&mask}});
    CHECK(completed.summary.stft == grid);
    CHECK(gain(originals[0], stem, completed.stems[0]) > 1);
  }
}

}  // namespace
}  // namespace stemfill::test
