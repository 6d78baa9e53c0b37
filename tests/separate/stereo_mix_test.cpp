#include <cmath>
#include <numbers>
#include <vector>

#include "microphones.h"
#include "separate/factors/directional_nmf.h"
#include "separate/factors/panning_evidence.h"
#include "separate/factors/place_trust.h"

namespace stemfill::test {
namespace {

// What the worse of two stems gains over half the mixture, in the better order.
double least_gain(const Stems& sources, const Stems& stems) {
  const Samples half = (sources[0] + sources[1]) / 2;
  const auto gain = [&](Index source, Index stem) {
    return snr(sources[source], stems[stem]) - snr(sources[source], half);
  };
  return std::max(std::min(gain(0, 0), gain(1, 1)), std::min(gain(0, 1), gain(1, 0)));
}

// With one stereo reverberator, 3 dB down.
Samples reverberant(const Samples& mono, double angle, int seed = 9) {
  constexpr Index kRing = 2000;
  const Samples tail =
      noise(kRing, 2, seed).colwise() * Eigen::ArrayXd::LinSpaced(kRing, 0, -5).exp();
  const Samples echoes = 0.7 * tail / tail.matrix().norm();
  Samples image = panned(mono, angle);
  for (Index lag = 1; lag < kRing; ++lag) {
    const Index rows = mono.rows() - lag;
    for (const Index m : {0, 1}) image.col(m).tail(rows) += echoes(lag, m) * mono.col(0).head(rows);
  }
  return image;
}

}  // namespace

TEST_CASE("a step of directional NMF is the plain one, on every vector target") {
  constexpr Index kFrames = 5;
  const Bands bands({Window::kHann, 64, 16}, kSeparationRate);
  const auto spectrum = [&](int seed) -> Spectrogram {
    return random_grid(bands.bins(), kFrames, seed) *
           (Complex(0, 6) * random_grid(bands.bins(), kFrames, seed + 10)).exp();
  };
  const Spectrograms spectra{spectrum(1), spectrum(2)};
  const Grid magnitudes = bands.magnitudes(spectra);
  Dictionary dictionary;
  for (const int source : {0, 1}) dictionary.append(random_grid(bands.count(), 3, source), source);
  dictionary.places = Grid{{0.7F, -0.2F}, {0.5F, 0.4F}, {-0.3F, 0.1F}};

  // The complex angular Gaussian from its covariance: 1 / (det R (z* R^-1 z)^2), for |z| = 1.
  const auto density = [&](Index source) {
    const Eigen::Array3f r = dictionary.places.col(source);
    const Complex cross(r[1], r[2]);
    const Eigen::Matrix2cf adjugate{{1 - r[0], -cross}, {-std::conj(cross), 1 + r[0]}};
    const float determinant = 1 - r.square().sum();
    return Grid(Grid::NullaryExpr(bands.count(), kFrames, [&](Index bin, Index frame) {
      const Eigen::Vector2cf z =
          Eigen::Vector2cf(spectra[0](bin, frame), spectra[1](bin, frame)).normalized();
      return 1 / (determinant * std::pow(z.dot(adjugate * z).real() / determinant, 2.0F));
    }));
  };
  const std::array densities{density(0), density(1)};
  Factors plain{dictionary.bases, Grid::Ones(6, kFrames)};
  const auto model_of = [&](Index source) {
    return Factors{plain.bases.middleCols(3 * source, 3),
                   plain.activations.middleRows(3 * source, 3)}
        .product();
  };
  for (int step = 0; step < 6; ++step) {
    const Grid joint = model_of(0) * densities[0] + model_of(1) * densities[1];
    for (Index k = 0; k < 6; ++k) {
      const Grid ratios = magnitudes * densities[k / 3] / joint;
      plain.activations.row(k) *= (ratios.colwise() * plain.bases.col(k)).colwise().sum();
    }
  }
  on_every_vector_target([&] {
    const Grid found = directional_activations(dictionary, {spectra, bands, magnitudes});
    CHECK((found - plain.activations).abs().maxCoeff() < 1e-4 * plain.activations.maxCoeff());
  });
}

TEST_CASE("sources of one timbre that are panned a little apart are separated by place") {
  const Stems sources{panned(talker(1), 0.6), panned(talker(2), 1.0)};
  const Separated found = separated(sources[0] + sources[1], blind());
  CHECK(least_gain(sources, found.stems) > 12);
  CHECK(found.summary.warnings.empty());
}

TEST_CASE("a loud source of two notes is not split in two while a faint one is elsewhere") {
  const Stems notes = two_notes();
  const Stems sources{panned(notes[0] + notes[1], 0.3),
                      panned(0.25 * plucks({0, 137, 0, 0, 137, 0}, 3), 1.3)};
  CHECK(least_gain(sources, separated(sources[0] + sources[1], blind()).stems) > 15);
}

TEST_CASE("notes in stereo keep one component each, where their places agree with that") {
  const Stems notes = two_notes();
  Stems sources;
  SUBCASE("apart") { sources = {panned(notes[0], 0.4), panned(notes[1], 1.1)}; }
  SUBCASE("together") { sources = {panned(notes[0], 0.4), panned(notes[1], 0.4)}; }
  SUBCASE("reverberant") { sources = {reverberant(notes[0], 0.6), reverberant(notes[1], 0.9)}; }
  CHECK(separated(sources[0] + sources[1], blind()).summary.method == Method::kPsdtf);
}

TEST_CASE("notes keep one component each where reverberation misleads the groupings") {
  for (const int room : {3, 7}) {
    const Stems sources{reverberant(plucks({200, 0, 200, 200, 0, 200}, 1), 0.6, room),
                        reverberant(plucks({0, 300, 300, 0, 300, 300}, 2), 0.95, room)};
    CHECK(least_gain(sources, separated(sources[0] + sources[1], blind()).stems) > 11);
  }
}

TEST_CASE("the notes of a dry arpeggio are told by their places") {
  const Waveform time = Waveform::LinSpaced(5L * kSeparationRate, 0, 5);
  Stems sources;
  for (const auto& [pitch, degrees] : {std::pair(261.6, 15), {329.6, 75}, {392, 45}}) {
    const auto number = static_cast<double>(sources.size());
    Waveform note = 0 * time;
    for (int k = 1; k < 6; ++k)
      note += (k * (2 * std::numbers::pi * pitch * time + number)).sin() / (20 * k);
    const Waveform since = time - 0.7 * number;
    note *= (since > 0).select((-1.5 * (since - 2.1 * (since / 2.1).floor())).exp(), 0);
    sources.push_back(panned(note, degrees * std::numbers::pi / 180));
  }
  SeparationOptions options = blind();
  options.sources = 3;
  CHECK(least_gain(sources, separated(sources[0] + sources[1] + sources[2], options).stems) > 15);
}

TEST_CASE("two notes that take turns in reverberation are not two sources beside a faint melody") {
  constexpr int kSeed = 14;
  Random random(kSeed);
  std::vector<double> pitches(10);
  for (double& pitch : pitches) pitch = 200 * std::exp2(std::floor(12 * random.uniform()) / 12);
  const Stems sources{
      reverberant(plucks({200, 300, 200, 300, 200, 300, 200, 300, 200, 300}, 1), 0.6, kSeed),
      reverberant(0.5 * plucks(pitches, kSeed), 0.95, kSeed)};
  CHECK(least_gain(sources, separated(sources[0] + sources[1], blind()).stems) > 3);
}

TEST_CASE("like sources are trusted only if their attacks come from different places") {
  // Two sources take turns in the same bins. Each sound is panned once its attack is over.
  constexpr Index kFrames = 64;
  constexpr Index kTurn = 4;
  const Bands bands({Window::kHann, 64, 16}, kSeparationRate);
  const auto trust_with = [&](float attack_panning) {
    Spectrograms spectra(2, Spectrogram(bands.bins(), kFrames));
    Grid shares = Grid::Zero(bands.count() * kFrames, 2);
    for (Index frame = 0; frame < kFrames; ++frame) {
      const Index source = frame / kTurn % 2;
      const float level = std::pow(0.3F, static_cast<float>(frame % kTurn));
      const float panning =
          (frame % kTurn == 0 ? attack_panning : 0.3F) * (source == 0 ? 1.0F : -1.0F);
      spectra[0].col(frame).setConstant(level * std::sqrt(1 + panning));
      spectra[1].col(frame).setConstant(level * std::sqrt(1 - panning));
      shares.col(source).segment(frame * bands.count(), bands.count()) = 1;
    }
    const Grid places{{0.3F, -0.3F}, {0.6F, 0.6F}, {0, 0}};
    return pairwise_trust({{shares.matrix()}, shares, places},
                          {spectra, bands, bands.magnitudes(spectra)})(0, 1);
  };
  CHECK(trust_with(0.3F) > 0.9F);
  CHECK(trust_with(0) < 0.1F);
}

TEST_CASE("sources that have a channel each are not taken for a room") {
  const Stems sources{panned(talker(1), 0), panned(talker(2), std::numbers::pi / 2)};
  CHECK(least_gain(sources, separated(sources[0] + sources[1], blind()).stems) > 10);
}

TEST_CASE("like sources whose places are lost in reverberation stay near equal shares") {
  const Stems sources{reverberant(talker(1), 0.77), reverberant(talker(2), 0.8)};
  const Separated found = separated(sources[0] + sources[1], blind());
  REQUIRE(found.summary.method == Method::kKl);
  CHECK(least_gain(sources, found.stems) > -0.3);
  REQUIRE(found.summary.warnings.size() == 1);
  CHECK(contains(found.summary.warnings[0], "unreliable"));
}

TEST_CASE("a wide mix gets the caution of places even where no grouping explains its width") {
  const Bands bands({Window::kHann, 64, 16}, kSeparationRate);
  const auto tells = [&](float width) {
    const Spectrogram left = random_grid(bands.bins(), 50, 1).cast<Complex>();
    const Spectrograms spectra{left,
                               left * (1 + width * (random_grid(bands.bins(), 50, 2) - 0.5F))};
    const Grid half = Grid::Constant(bands.count(), 50, 0.5F);
    return PanningEvidence({{{}, {half, half}}}, {spectra, bands, bands.magnitudes(spectra)})
        .tells_places();
  };
  CHECK(tells(1.5F));
  CHECK(!tells(0.1F));
}

TEST_CASE("hiss in each channel of a mono mix is not taken for one of its sources") {
  const Samples tune = plucks({200, 225, 250, 268, 300, 250, 335, 225, 375, 200}, 1);
  const Stems sources{tune.replicate(1, 2), drum_hits(tune.rows()).replicate(1, 2)};
  const Samples hiss = 0.02 * noise(tune.rows(), 2, 5);
  CHECK(least_gain(sources, separated(sources[0] + sources[1] + hiss, blind()).stems) > 7);
}

}  // namespace stemfill::test
