#include "restore/complete/refinement.h"

#include <deque>
#include <numbers>

#include "restore/complete/lasting_shift.h"
#include "restore/complete/refinement_grid.h"
#include "restore/complete/residual_shares.h"
#include "restore/complete/stem_models.h"
#include "restore/complete/stem_samples.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"
#include "stemfill/restore/complete/complete.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

using Tracks = std::vector<Samples>;
using Residual = StemSurvey::Residual;
constexpr int kTrackRate = 16000;
constexpr Index kTrackLength = 4 * kTrackRate;

// Tunes over a little noise, each in its own tuning, tempo and place between the channels.
Tracks players(int count, Index channels = 1, Index length = kTrackLength) {
  Tracks tracks;
  for (int n = 0; n < count; ++n) {
    const Samples tune = melody(length, kTrackRate - 1300 * n, 11 + n) + 0.05 * noise(length, 1, n);
    Samples& track = tracks.emplace_back(length, channels);
    for (Index c = 0; c < channels; ++c) track.col(c) = ((c + n) % 2 == 0 ? 1 : 0.5) * tune;
  }
  return tracks;
}

struct Separator {
  float blur = 3;         // of the powers that it knows, in bins and frames; 0 for an oracle
  float error = 0;        // how far each mask strays on its own, so that they do not add up
  double top = HUGE_VAL;  // Hz

  [[nodiscard]] Tracks operator()(const Tracks& sources) const {
    const Samples mixture = sum_of(sources);
    const Stft stft(hann_grid(1024), mixture.rows());
    std::vector<Grid> masks;
    for (const Samples& source : sources) {
      const Grid power = pair_magnitudes(pair_spectra(stft, source, 0, Level())).square();
      masks.push_back(gaussian_smoothed(power, blur, blur));
    }
    make_shares(masks);
    Tracks stems(sources.size(), mixture);
    for (int n = 0; n < std::ssize(stems); ++n) {
      masks[n] *=
          1 + error * gaussian_smoothed(random_grid(stft.bins(), stft.frames(), n) - 0.5F, 3, 3);
      if (top < kTrackRate) masks[n].bottomRows(513 - std::lround(top / kTrackRate * 1024)) = 0;
      for (Index c = 0; c < mixture.cols(); ++c) {
        stems[n].col(c) =
            stft.inverse(stft.forward(mixture.col(c).cast<float>()) * masks[n]).cast<double>();
      }
    }
    return stems;
  }
};

// The survey of stems, and their refinement. Given options, it goes through complete().
struct Refined {
  explicit Refined(const Tracks& given, const Samples& mixture = {},
                   const std::optional<CompleteOptions>& options = {}, int rate = kTrackRate) {
    std::deque<MemorySource> sources;
    std::deque<MemorySink> sinks;
    for (const Samples& stem : given) sinks.emplace_back(sources.emplace_back(stem, rate).shape());
    CompleteInputs inputs{sources_of(sources), nullptr, {}};
    if (mixture.size() > 0) inputs.mixture = &sources.emplace_back(mixture, rate);
    const AudioShape shape = sources.front().shape();
    survey = survey_stems(inputs.stems, inputs.mixture, shape);
    if (options) {
      summary = complete(inputs, *options, sinks_of(sinks));
    } else {
      refine_stems(inputs.stems, inputs.mixture, shape, survey, false, sinks_of(sinks));
    }
    for (MemorySink& sink : sinks) stems.push_back(sink.take());
  }

  [[nodiscard]] bool equals(const Tracks& other) const {
    return std::ranges::equal(stems, other,
                              [](const Samples& a, const Samples& b) { return (a == b).all(); });
  }
  [[nodiscard]] double least_gain(const Tracks& sources, const Tracks& given) const {
    double least = HUGE_VAL;
    for (std::size_t n = 0; n < stems.size(); ++n) {
      least = std::min(least, snr(sources[n], stems[n]) - snr(sources[n], given[n]));
    }
    return least;
  }

  StemSurvey survey;
  CompleteSummary summary;
  Tracks stems;
};

// A treble cut, and a gain that falls with the envelope.
Samples mastered(const Samples& mixture) {
  Samples result = 0.6 * mixture + 0.4 * delayed(mixture, 1);
  double envelope = 0;
  for (auto frame : result.rowwise()) {
    envelope += 0.0003 * (frame.abs().mean() - envelope);
    frame *= 1.5 / (1 + 10 * envelope);
  }
  return result;
}

TEST_CASE("a separator's stems gain, and still add up") {
  for (const auto& [count, channels] : {std::pair{2, 1}, {3, 2}, {2, 3}}) {
    CAPTURE(channels);
    const Tracks sources = players(count, channels);
    const Tracks given = Separator()(sources);
    const Refined refined(given);
    CHECK(refined.least_gain(sources, given) > 0.3);
    CHECK(snr(sum_of(given), sum_of(refined.stems)) > 100);
  }
}

TEST_CASE("panned stems gain when each channel was masked on its own") {
  Tracks sources = players(2, 2);
  sources[0].col(1) *= 0.5;
  sources[1].col(0) *= 0.5;
  Tracks given = sources;
  for (const Index c : {0, 1}) {
    const Tracks channel = Separator{.blur = 0}({sources[0].col(c), sources[1].col(c)});
    for (const int n : {0, 1}) given[n].col(c) = channel[n];
  }
  CHECK(Refined(given).least_gain(sources, given) > 0.3);
}

TEST_CASE("a faint stem under a poor mask does not get the width of a loud one") {
  Tracks sources = players(2, 2);
  sources[0].col(1) = 0.3 * sources[0].col(0) + 0.06 * noise(kTrackLength, 1, 7);
  sources[1] *= 0.005;
  Tracks given = sources;
  const Stft stft(hann_grid(1024), kTrackLength);
  for (const int c : {0, 1}) {
    const Spectrogram loud = stft.forward(sources[0].col(c).cast<float>());
    const Spectrogram faint = stft.forward(sources[1].col(c).cast<float>());
    const Grid error = gaussian_smoothed(random_grid(stft.bins(), stft.frames(), c) - 0.5F, 2, 2);
    const Grid believed = faint.abs() * (35 * error).exp();  // off by about 12 dB
    const Grid mask = believed / (believed + loud.abs() + 1e-9F);
    given[1].col(c) = stft.inverse(mask * (loud + faint)).cast<double>();
  }
  given[0] = sum_of(sources) - given[1];
  const Refined refined(given);
  REQUIRE(!refined.survey.is_clean());
  CHECK(refined.least_gain(sources, given) > -0.15);
}

TEST_CASE("a stem that was panned after its separation does not lose") {
  Tracks sources = players(2);
  for (Samples& source : sources) source = source.replicate(1, 2).eval();
  Tracks given = Separator{.blur = 1}(sources);
  sources[0].col(1) *= 0.2;
  given[0].col(1) *= 0.2;
  CHECK(Refined(given).least_gain(sources, given) > 0);
}

TEST_CASE("a stem that was folded to mono stays so, and the stems still add up") {
  Tracks given = Separator()(players(2, 2));
  given[0].colwise() = given[0].rowwise().mean().eval();
  const Refined refined(given);
  REQUIRE(!refined.equals(given));
  CHECK((refined.stems[0].col(0) == refined.stems[0].col(1)).all());
  CHECK(snr(sum_of(given), sum_of(refined.stems)) > 100);
}

TEST_CASE("a DC offset stays in its stem") {
  Tracks sources = players(2);
  sources[0] += 0.04;
  sources[1] += 0.02;
  const Tracks given = Separator()(sources);
  const Refined refined(given);
  REQUIRE(!refined.equals(given));
  CHECK(std::abs((refined.stems[0] - given[0]).mean()) < 1e-4);
}

TEST_CASE("one note that went mostly to the wrong stem is not pushed further") {
  Tracks sources = players(2);
  sources[1] *= 0.1;
  const Waveform time = Waveform::LinSpaced(kTrackLength, -4, 4);
  const Samples note = (5000 * time).sin() * (-(8 * time).square()).exp();
  Tracks given = Separator{.blur = 1}(sources);
  sources[0] += note;
  given[0] += 0.3 * note;
  given[1] += 0.7 * note;
  const Tracks steps = refinement_of(given, {}, kTrackRate, {.is_separated = {true, true}}, {});
  CHECK(snr(sources[1], given[1] + steps[1]) > snr(sources[1], given[1]) - 0.15);
}

TEST_CASE("a covered bin of a repeated pattern is predicted from its repeats") {
  const Grid pattern = (random_grid(200, 5, 1) + 0.5F).replicate(1, 12);
  Grid stem = pattern;
  Grid rest = Grid::Constant(200, 60, 0.01F);
  stem(7, 30) *= 4;
  rest(7, 30) = 100;
  const Grid model = similar_frame_models({stem, rest}).front();
  CHECK((model / pattern - 1).abs().maxCoeff() < 0.06);
}

TEST_CASE("a shift of the mask lasts if it is a bin's own, and not if it is a whole frame's") {
  const Grid mask = Grid::Constant(40, 100, 0.3F);
  const Spectrogram mixture =
      (std::complex<float>(0, 6) * random_grid(40, 100, 1).cast<std::complex<float>>()).exp();
  const auto shifted = [&](const Grid& shift) {
    // The mask whose log odds are greater by `shift`.
    const Grid moved = 1 / (1 + (1 / mask - 1) * (-shift).exp());
    return std::pair{LastingShift({(moved - mask) * mixture}, {mixture}, mask, 8),
                     Grid(moved - mask)};
  };
  Grid stripes = Grid::Constant(40, 100, 0.04F);
  stripes.topRows(20) *= -1;
  const auto [steady, change] = shifted(stripes);
  CHECK(steady.steadiness == doctest::Approx(0.04).epsilon(0.01).scale(0));
  CHECK((steady.gain / change - 1).abs().maxCoeff() < 0.03);

  const auto [passing, whole] = shifted(0.05F * random_grid(1, 100, 2).replicate(40, 1));
  CHECK((passing.gain + whole).abs().maxCoeff() < 1e-5);
  CHECK(shifted(0.4F * (random_grid(40, 100, 3) - 0.5F)).first.steadiness < 0.02);
}

TEST_CASE("two gliding voices under a Wiener mask are barely moved") {
  constexpr Index kLength = 9 * kTrackRate;
  const Waveform time = Waveform::LinSpaced(kLength, 0, 9);
  const auto voice = [&](double pitch, double glides, double syllables) -> Samples {
    const Waveform cycles = pitch * (time + 0.2 * (glides * time).sin() / glides +
                                     0.1 * (2.7 * glides * time).sin() / (2.7 * glides));
    Waveform sound = Waveform::Zero(kLength);
    for (int k = 1; k < 16; ++k) sound += (2 * std::numbers::pi * k * cycles).sin() / k;
    return 0.1 * sound * (syllables * time).sin().square() + 0.001 * noise(kLength, 1, 1);
  };
  const Tracks sources{voice(120, 7, 11), voice(210, 9.3, 13.7)};
  const Tracks given = Separator{.blur = 0}(sources);
  const Tracks steps = refinement_of(given, {}, kTrackRate, {.is_separated = {true, true}}, {});
  CHECK(snr(sources[0], given[0] + steps[0]) > snr(sources[0], given[0]) - 0.1);
}

TEST_CASE("attacks that went mostly to the drums are not pushed further") {
  const Waveform time = Waveform::LinSpaced(kTrackLength, 0, 4);
  const auto hits = [&](double rate, unsigned seed) -> Samples {
    return noise(kTrackLength, 1, seed) *
           (-30 * (rate * time - (rate * time).floor()) / rate).exp();
  };
  const Samples attacks = hits(3, 1);
  const Tracks sources{players(1)[0] + attacks, 0.5 * hits(1.7, 2)};
  const Tracks given =
      Separator{.blur = 1}({sources[0] - 0.6 * attacks, sources[1] + 0.6 * attacks});
  CHECK(Refined(given).least_gain(sources, given) > -0.15);
}

TEST_CASE("oracle Wiener stems lose nothing") {
  const Tracks sources = players(2);
  const Tracks given = Separator{.blur = 0}(sources);
  CHECK(Refined(given).least_gain(sources, given) > -0.05);
}

TEST_CASE("a missing source counts as one more stem, and is not shared out") {
  const Tracks sources = players(3);
  const Tracks all = Separator()(sources);
  const Refined whole(all);
  const Refined two({all[0], all[1]}, sum_of(all));
  CHECK(two.survey.residual == Residual::kMissingSource);
  CHECK(snr(whole.stems[0], two.stems[0]) > 60);
  CHECK(Refined({all[0]}, sum_of(all)).least_gain(sources, all) > 0.3);
}

TEST_CASE("a lone stem that was turned down, or whose mixture was mastered, keeps its level") {
  const Tracks sources = players(3);
  const Samples stem = Separator()(sources)[0];
  const Samples song = sum_of(sources);
  for (const auto& [mixture, least] :
       {std::pair<Samples, double>{song / 0.7, 0.1}, {(4 * song).tanh(), 0}}) {
    const Refined refined({stem}, mixture, CompleteOptions());
    CHECK((refined.stems[0] * stem).sum() == doctest::Approx(stem.square().sum()));
    CHECK(refined.least_gain({sources[0]}, {stem}) > least);
  }
}

TEST_CASE("a file that the mixture does not hold passes through, and costs the stems nothing") {
  const Tracks sources = players(3);
  const Tracks stems = Separator{.error = 10}(sources);
  const Refined alone(stems, sum_of(sources), CompleteOptions());
  for (const Samples& extra : Tracks{2 * mastered(sum_of(sources)), players(4)[3]}) {
    Tracks given = stems;
    Tracks expected = alone.stems;
    given.push_back(extra);
    expected.push_back(extra);
    CHECK(Refined(given, sum_of(sources), CompleteOptions()).equals(expected));
  }
}

TEST_CASE("a faint stem that is mostly error still counts as a part of the mixture") {
  const Tracks sources = players(3);
  Tracks stems = Separator{.error = 10}(sources);
  stems.emplace_back(0.03 * players(4)[3]);
  for (const std::string& warning :
       Refined(stems, sum_of(sources), CompleteOptions()).summary.warnings)
    CHECK(!contains(warning, "without it"));
  stems.back() *= 30;
  CompleteOptions options;
  options.add_up = true;
  CHECK(snr(sum_of(sources), sum_of(Refined(stems, sum_of(sources), options).stems)) > 100);
}

TEST_CASE("another mix of the song is not given back as the separator's error") {
  const Tracks sources = players(3);
  const Tracks stems = Separator()(sources);
  const Refined refined(stems, sum_of(sources) + 0.2 * sources[0]);
  CHECK(refined.survey.residual == Residual::kMastering);
  CHECK(snr(sum_of(stems), sum_of(refined.stems)) > 100);
}

TEST_CASE("part of a separator's residual is given back, but no mastering") {
  const Tracks sources = players(3);
  const Samples mixture = sum_of(sources);
  const Tracks given = Separator{.error = 10}(sources);
  const Refined refined(given, mixture);
  CHECK(refined.survey.residual == Residual::kError);
  CHECK(snr(mixture, sum_of(refined.stems)) > snr(mixture, sum_of(given)) + 2);
  CHECK(refined.least_gain(sources, Refined(given).stems) > 0);

  const Tracks exact = Separator()(sources);
  const Refined beside(exact, mastered(mixture));
  CHECK(beside.survey.residual == Residual::kMastering);
  CHECK(snr(mixture, sum_of(beside.stems)) > 100);
}

TEST_CASE("a dropped band goes back to the stem that is loud below it") {
  Tracks sources = players(2, 2);
  sources[1] += 0.3 * noise(kTrackLength, 2, 7);
  const Samples mixture = sum_of(sources);
  const Tracks given = Separator{.top = 6000}(sources);
  const Refined refined(given, mixture);
  REQUIRE(refined.survey.cutoff.has_value());
  CHECK(std::abs(*refined.survey.cutoff - 6000) < 100);
  CHECK(snr(mixture, sum_of(given)) < 25);
  CHECK(snr(mixture, sum_of(refined.stems)) > 55);
  CHECK(refined.least_gain(sources, given) > 0);
  CHECK(snr(sources[1], refined.stems[1]) > snr(sources[1], Refined(given).stems[1]) + 0.3);
  CHECK(snr(refined.stems[1], Refined({given[1]}, mixture).stems[0]) > 40);
  CHECK_FALSE(Refined(Separator()(sources), mixture).survey.cutoff.has_value());
}

TEST_CASE("a missing source above a dull stem is no dropped band") {
  const Eigen::ArrayXd time = Waveform::LinSpaced(kTrackLength, 0, kTrackLength - 1);
  Tracks sources = players(2);
  sources[1] += 4 * (0.55 * std::numbers::pi * time).sin();
  const Samples stem = Separator()(sources)[0];
  CHECK_FALSE(Refined({stem}, sum_of(sources)).survey.cutoff.has_value());
}

TEST_CASE("stems get nothing from a mixture that they were not cut from") {
  const Tracks sources = players(3);
  const Samples mixture = sources[0] + sources[1];
  const Tracks given = Separator{.top = 6000}({sources[0], sources[1]});
  const Refined without(given);
  for (const Samples& other : Tracks{3 * mixture, 3 * mastered(mixture), -mixture, sources[2]}) {
    const Refined beside(given, other);
    CHECK_FALSE(beside.survey.fits_mixture());
    CHECK(snr(without.stems[0], beside.stems[0]) > 60);
  }
  CHECK_FALSE(Refined({given[0]}, 3 * mixture).survey.cutoff.has_value());
}

TEST_CASE("a faint stem that only has the edge of the band below gets little of a dropped band") {
  constexpr Index kBins = 200;
  constexpr Index kDropped = 100;
  std::vector<Grid> magnitudes(2, Grid::Constant(kBins, 40, 1e-3F));
  magnitudes[0].topRows(kDropped).setOnes();
  magnitudes[0].block(75, 10, 25, 5) = 0.01F;
  magnitudes[1].block(75, 10, 25, 5) = 0.1F;
  magnitudes[1].block(0, 30, kDropped, 5) = 10;
  const std::vector<Grid> shares = residual_shares(magnitudes, kDropped);
  CHECK(shares[1](150, 12) < 0.05);
  CHECK(shares[1](150, 32) > 0.95);
  CHECK((shares[0] + shares[1] - 1).abs().maxCoeff() < 1e-5);
}

TEST_CASE("clean tracks pass through bit for bit, however they are related") {
  const Tracks tracks = players(3);
  const Samples &a = tracks[0], &b = tracks[1], &c = tracks[2];  // NOLINT(*-isolate-declaration)
  Samples room = Samples::Zero(kTrackLength, 1);
  for (int echo = 1; echo < 30; ++echo) room += std::pow(-0.9, echo) * delayed(a, 7 * echo * echo);
  const Samples time = Waveform::LinSpaced(kTrackLength, 0, 4);
  const Samples beat = 2 * time - (2 * time).floor();
  const Samples bass = (110 * std::numbers::pi * time).sin();

  const std::vector<std::tuple<std::string, Tracks, Samples>> cases{
      {"independent", tracks, sum_of(tracks)},
      {"one missing", {a, b}, a + b + 0.1 * c},
      {"alone", {a}, a + b},
      {"mastered", tracks, mastered(sum_of(tracks))},
      {"alone and mastered", {a}, mastered(a + b)},
      {"coded", tracks, sum_of(tracks) + 0.1 * noise(kTrackLength, 1, 9)},
      {"twice", {a, a, b}, {}},
      {"doubled", {a, delayed(a, 300), b}, {}},
      {"amplifier", {a, 0.1 * (20 * a).tanh(), b}, {}},
      {"compressed", {a, mastered(a)}, {}},
      {"reverb", {a, room}, {}},
      {"kick and bass", {bass, bass * (-8 * beat).exp()}, {}},
      {"bleed", {a + 0.2 * b, b + 0.2 * a}, {}},
      {"late bleed", {a + 0.3 * delayed(b, 20), b + 0.3 * delayed(a, 30)}, {}},
      {"alone with bleed", {a + 0.3 * b}, a + b + c},
      {"alone with mutual bleed", {a + 0.3 * b}, 1.3 * (a + b)},
      {"shared part", {a + c, b + c}, {}},
      {"shared part at two levels", {a + 0.5 * c, b + c}, {}},
      {"silence", Tracks(2, 0 * a), 0 * a}};
  for (const auto& one : cases) {
    CAPTURE(std::get<0>(one));
    const Refined refined(std::get<1>(one), std::get<2>(one));
    CHECK(refined.survey.is_clean());
    CHECK(refined.equals(std::get<1>(one)));
  }
}

TEST_CASE("a clean or silent stem among separated ones stays as it is") {
  const Tracks sources = players(2);
  Tracks given = Separator()(sources);
  given.push_back(melody(kTrackLength, 9000, 5));
  given.emplace_back(Samples::Zero(kTrackLength, 1));
  const Refined refined(given);
  CHECK(refined.survey.is_separated == std::vector{true, true, false, false});
  CHECK(snr(sources[0], refined.stems[0]) > snr(sources[0], given[0]) + 0.3);
  CHECK((refined.stems[2] == given[2]).all());
  CHECK((refined.stems[3] == 0).all());
}

TEST_CASE("a clean take in place of a separated stem stays as it is") {
  const Tracks sources = players(2);
  const Tracks given{sources[0], Separator()(sources)[1]};
  CHECK((Refined(given).stems[0] == given[0]).all());
  CHECK((Refined(given, sum_of(sources)).stems[0] == given[0]).all());
}

TEST_CASE("a muted passage gets none of a dropped band") {
  const Tracks sources = players(2);
  Tracks given = Separator{.top = 5000}(sources);
  for (const double dither : {0.0, 1e-5}) {
    const Samples hush = dither * noise(3000, 1, 7);
    given[1].middleRows(30000, 3000) = hush;
    const Refined refined(given, sum_of(sources));
    CHECK(refined.survey.cutoff.has_value());
    CHECK((refined.stems[1].middleRows(30000, 3000) == hush).all());
  }
}

TEST_CASE("clean tracks that were joined to separated ones stay as they are") {
  const Tracks sources = players(2, 1, 32 * kTrackRate);
  Tracks given = Separator()(sources);
  for (const int n : {0, 1})
    given[n].topRows(10 * kTrackRate) = sources[n].topRows(10 * kTrackRate);
  const Refined refined(given);
  CHECK(refined.least_gain(sources, given) > 0.3);
  CHECK((refined.stems[0] == given[0]).topRows(7 * kTrackRate).all());
}

TEST_CASE("stems that were turned down get a dropped band at their own level") {
  const Tracks sources = players(2);
  Tracks given = Separator{.top = 3500}(sources);
  for (Samples& stem : given) stem *= 0.89;
  const Refined refined(given, sum_of(sources), CompleteOptions());
  CHECK(snr(0.89 * sum_of(sources), sum_of(refined.stems)) > 40);
}

TEST_CASE("refinement spans blocks and silence, at any level and thread count") {
  Tracks sources = players(2, 1, 25 * kTrackRate);
  for (Samples& source : sources) source.middleRows(6 * kTrackRate, 12 * kTrackRate) = 0;
  const Tracks given = Separator()(sources);
  const Refined refined(given);
  CHECK(refined.least_gain(sources, given) > 0.3);
  CHECK((refined.stems[0].middleRows(7 * kTrackRate, 10 * kTrackRate) == 0).all());
  with_threads(1, [&] { CHECK(Refined(given).equals(refined.stems)); });
  CHECK(snr(refined.stems[0], 1e20 * Refined({1e-20 * given[0], 1e-20 * given[1]}).stems[0]) > 80);
}

TEST_CASE("refinement takes any rate") {
  const Tracks sources = players(2);
  const Tracks given = Separator()(sources);
  for (const int rate : {100, 44100, 192000}) {
    CAPTURE(rate);
    const Refined refined(given, sum_of(sources), {}, rate);
    CHECK(refined.least_gain(sources, given) > -0.15);
    CHECK(snr(sum_of(given), sum_of(refined.stems)) > 100);
  }
}

TEST_CASE("add_up makes any stems sum to the mixture, and keep_soft keeps them") {
  const Tracks sources = players(3, 2);
  const Samples mixture = sum_of(sources);
  const Tracks soft = Separator{.error = 10}(sources);
  const Stft stft(hann_grid(1024), kTrackLength);
  Tracks binary(2, mixture);
  for (const Index c : {0, 1}) {
    const auto of = [&](const Samples& track) { return stft.forward(track.col(c).cast<float>()); };
    for (const int n : {0, 1}) {
      const Grid others = of(sources[1 - n]).abs2().max(of(sources[2]).abs2());
      binary[n].col(c) =
          stft.inverse(of(mixture) * (of(sources[n]).abs2() > others).cast<float>()).cast<double>();
    }
  }

  CompleteOptions options;
  CHECK(Refined(soft, mixture, options).equals(Refined(soft, mixture).stems));
  options.add_up = true;
  for (const Tracks& given : {soft, binary, {sources[0], sources[1]}, Tracks(2, 0 * mixture)}) {
    CHECK((sum_of(Refined(given, mixture, options).stems) - mixture).abs().maxCoeff() < 1e-14);
  }
  CHECK(Refined(binary, mixture, options).summary.stft.has_value());
  CHECK(Refined(sources, mixture, options).equals(sources));
  CHECK(contains(error_of([&] { Refined({soft[0]}, mixture, options); }), "lone stem"));
  const Samples halved = mixture.topRows(kTrackLength / 2);
  CHECK(contains(error_of([&] { Refined(soft, halved, options); }), "before the stems"));

  options.keep_soft = true;
  CHECK(Refined(soft, mixture, options).least_gain(sources, soft) > 0);
  options.add_up = false;
  CHECK(Refined(soft, mixture, options).equals(soft));
}

}  // namespace
}  // namespace stemfill::test
