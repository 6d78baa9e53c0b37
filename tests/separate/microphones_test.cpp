#include "separating.h"
#include "spatial/arrival_times.h"
#include "spatial/permutations.h"
#include "stemfill/core/parallel.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::test {
namespace {

constexpr Index kTakeLength = 10 * kSeparationRate;

// Bursts of noise, each as loud and as long as it happens to be; `tilt` dulls or brightens them.
Samples talker(int seed, double tilt = 0, Index length = kTakeLength) {
  Samples sound = noise(length + 1, 1, seed);
  sound = (sound.topRows(length) + tilt * sound.bottomRows(length)).eval();
  Random random(seed, 1);
  for (Index start = 0; start < length;) {
    const Index size = std::min(static_cast<Index>(800 + 1600 * random.uniform()), length - start);
    sound.middleRows(start, size) *= std::pow(random.uniform(), 3) + 0.003;
    start += size;
  }
  return sound;
}

// The direct sound, and then a few echoes.
Samples heard_at(const Samples& source, Index delay, double gain, int seed) {
  Samples sound = Samples::Zero(source.rows(), 1);
  Random random(seed, 2);
  for (int echo = 0; echo < 6; ++echo) {
    const Index rows = source.rows() - delay;
    sound.bottomRows(rows) +=
        (echo == 0 ? gain : 0.15 * gain * random.normal()) * source.topRows(rows);
    delay += static_cast<Index>(10 + 30 * random.uniform());
  }
  return sound;
}

Samples delayed(const Samples& sound, Index delay) {
  Samples late = 0 * sound;
  late.bottomRows(sound.rows() - delay) = sound.topRows(sound.rows() - delay);
  return late;
}

// A fader that falls by 20 dB in the middle of the take.
Samples faded(const Samples& track) {
  return track * Eigen::ArrayXd::LinSpaced(track.rows(), 10, -10).max(0.1).min(1);
}

Samples panned(const Samples& left, const Samples& right) {
  return left.matrix() * Eigen::RowVector2d(1, 0.1) + right.matrix() * Eigen::RowVector2d(0.1, 1);
}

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

SeparationOptions with_sources(int count, std::optional<Method> method = {}) {
  SeparationOptions options;
  options.sources = count;
  options.method = method;
  return options;
}

struct Cleaned {
  explicit Cleaned(const Stems& given) {
    std::deque<MemorySource> sources;
    std::deque<MemorySink> sinks;
    for (const Samples& track : given)
      sinks.emplace_back(sources.emplace_back(track, kSeparationRate).shape());
    summary = remove_bleed(sources_of(sources), sinks_of(sinks));
    for (MemorySink& sink : sinks) tracks.push_back(sink.take());
  }

  Stems tracks;
  BleedSummary summary;
};

// Each player's own sound, and the same with the others' at -12 dB.
std::pair<Stems, Stems> close_microphones(const Stems& players) {
  Stems tracks = players;
  for (int m = 0; m < std::ssize(players); ++m) {
    for (int k = 0; k < std::ssize(players); ++k) {
      if (k != m) tracks[m] += heard_at(players[k], 12 + m + k, 0.25, 10 * m + k);
    }
  }
  return {players, tracks};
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
  CHECK(found.evidence > 0.5);
  CHECK(times_of(panned(talkers[0], talkers[1])).evidence < 0.05);
}

TEST_CASE("bins in which three sources have changed places are put in order") {
  const Stft stft({Window::kHann, 256, 64}, kTakeLength);
  std::vector<Grid> powers;
  for (const int seed : {1, 2, 3})
    powers.emplace_back(stft.forward(talker(seed).col(0).cast<float>()).abs2());
  const std::vector<Grid> ordered = powers;
  for (Index j = 0; j < 3; ++j)
    powers[j].middleRows(40, 30) = ordered[(j + 1) % 3].middleRows(40, 30);
  const Permutations found = permutations_of(powers);
  for (Index bin = 0; bin < stft.bins(); ++bin) {
    const Index moved = bin >= 40 && bin < 70 ? 1 : 0;
    for (Index j = 0; j < 3; ++j) CHECK(found.probabilities(bin, (j + moved) % 3 * 3 + j) > 0.9);
  }
  CHECK(found.coherence > 0.7);
}

TEST_CASE("a panned mix with one channel late is not taken for a room") {
  Samples mixture = panned(talker(1, 0.5), talker(2, -0.5)).topRows(kTakeLength / 2);
  mixture.col(1) = delayed(mixture.col(1), 2);
  CHECK(separated(mixture, with_sources(2)).summary.method != Method::kFastMnmf);
}

TEST_CASE("sources whose places cannot be found stay near equal shares, with a warning") {
  const Samples first = noise(kTakeLength, 2, 1);
  const Samples mixture = first + noise(kTakeLength, 2, 2);
  const Separated found = separated(mixture, with_sources(2, Method::kFastMnmf));
  CHECK(snr(first, found.stems[0]) > snr(first, mixture / 2) - 0.05);
  CHECK(contains(found.summary.warnings.at(0), "unreliable"));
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

TEST_CASE("bleed is taken out over many blocks, also while a player rests") {
  constexpr Index kLength = 5 * kTakeLength;
  Stems players{talker(1, 0, kLength), talker(2, 0, kLength), talker(3, 0, kLength)};
  players[0].bottomRows(4 * kTakeLength).setZero();
  auto [own, tracks] = close_microphones(players);
  tracks[2] *= 0.01;
  own[2] *= 0.01;
  const Cleaned cleaned(tracks);
  for (std::size_t n = 0; n < own.size(); ++n) {
    CHECK(snr(own[n], cleaned.tracks[n]) > snr(own[n], tracks[n]) + 12);
    CHECK(*cleaned.summary.removed[n] == doctest::Approx(-snr(tracks[n], own[n])).epsilon(0.2));
  }
  with_threads(
      1, [&, &given = tracks] { CHECK((Cleaned(given).tracks[1] == cleaned.tracks[1]).all()); });
}

TEST_CASE("bleed is taken out of a track that is faded or muted") {
  auto [own, tracks] = close_microphones({talker(1), talker(2)});
  for (Samples* sound : {own.data(), tracks.data()}) *sound = faded(*sound);
  CHECK(snr(own[0], Cleaned(tracks).tracks[0]) > snr(own[0], tracks[0]) + 8);

  std::tie(own, tracks) = close_microphones({talker(1), talker(2)});
  for (Samples* sound : {own.data(), tracks.data()}) sound->middleRows(20000, 6000).setZero();
  const Samples cleaned = Cleaned(tracks).tracks[0];
  CHECK(snr(own[0], cleaned) > snr(own[0], tracks[0]) + 10);
  CHECK((cleaned.middleRows(20000, 6000) == 0).all());
}

TEST_CASE("microphones on a lone source pass through, whatever was done to one") {
  const Samples near = talker(1);
  Samples far = heard_at(near, 15, 0.5, 3);
  SUBCASE("a fader") { far = faded(far); }
  SUBCASE("an equaliser") {
    for (int pole = 0; pole < 4; ++pole) far += delayed(far, 1);
  }
  SUBCASE("hiss") { far += 0.08 * noise(kTakeLength, 1, 9); }
  for (const Stems& tracks : {Stems{near, far}, Stems{near, far, heard_at(near, 2, 0.8, 4)}}) {
    const Cleaned cleaned(tracks);
    for (std::size_t n = 0; n < tracks.size(); ++n) CHECK((cleaned.tracks[n] == tracks[n]).all());
  }
}

TEST_CASE("a stereo mix passes through, and a stereo file of two microphones does not") {
  const auto [own, tracks] = close_microphones({talker(1), talker(2)});
  const Samples mix = panned(own[0], own[1]);
  const Cleaned kept({mix});
  CHECK((kept.tracks[0] == mix).all());
  CHECK(contains(kept.summary.warnings.at(0), "a mix"));
  Samples both(kTakeLength, 2);
  both << tracks[0], tracks[1];
  CHECK(snr(own[0], Cleaned({both}).tracks[0].col(0)) > snr(own[0], tracks[0]) + 10);
}

TEST_CASE("a microphone in the room keeps every player") {
  auto [own, tracks] = close_microphones({talker(1), talker(2)});
  tracks.emplace_back(heard_at(own[0], 30, 0.3, 5) + heard_at(own[1], 34, 0.3, 6));
  const Cleaned cleaned(tracks);
  CHECK((cleaned.tracks[2] == tracks[2]).all());
  CHECK(snr(own[0], cleaned.tracks[0]) > snr(own[0], tracks[0]) + 10);
}

TEST_CASE("tracks without bleed pass through in their own shapes") {
  const Stems tracks{talker(1), talker(2).replicate(1, 2).topRows(9000), Samples::Zero(100, 1)};
  const Cleaned cleaned(tracks);
  for (std::size_t n = 0; n < tracks.size(); ++n) CHECK((cleaned.tracks[n] == tracks[n]).all());
  CHECK(contains(cleaned.summary.warnings.front(), "no other player"));
}

TEST_CASE("two microphones on one player keep that player, and a direct input keeps its sound") {
  auto [own, tracks] = close_microphones({talker(1), talker(2)});
  own.push_back(heard_at(own[0], 3, 0.6, 77));
  tracks.emplace_back(own[2] + heard_at(own[1], 16, 0.2, 78));
  SUBCASE("a microphone") {}
  SUBCASE("a direct input") { tracks[0] = own[0]; }
  const Cleaned cleaned(tracks);
  for (std::size_t n = 0; n < own.size(); ++n) CHECK(snr(own[n], cleaned.tracks[n]) > 20);
}

}  // namespace stemfill::test
