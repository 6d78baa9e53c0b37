#include "microphones.h"
#include "separate/bleed/pair_findings.h"
#include "stemfill/core/parallel.h"

namespace stemfill::test {
namespace {

// A fader that falls by 20 dB in the middle of the take.
Samples faded(const Samples& track) {
  return track * Eigen::ArrayXd::LinSpaced(track.rows(), 10, -10).max(0.1).min(1);
}

struct Cleaned {
  explicit Cleaned(const Stems& given, int rate = kSeparationRate) {
    std::deque<MemorySource> sources;
    std::deque<MemorySink> sinks;
    for (const Samples& track : given)
      sinks.emplace_back(sources.emplace_back(track, rate).shape());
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

constexpr int kMelodyRate = 16000;

// A scale from `pitch` in hertz, exactly in tune. Each note lasts a second, is up to 25 ms late,
// and has fifteen partials that fall with their number to the power of `tilt`.
Samples scale_from(double pitch, double tilt, Random& random) {
  const Eigen::ArrayXd time = Eigen::ArrayXd::LinSpaced(kMelodyRate, 0, 1);
  const Eigen::ArrayXd envelope = 0.05 * (-time).exp() * (60 * time.min(1 - time)).min(1);
  Samples sound = Samples::Zero(9 * kMelodyRate, 1);
  for (Index note = 0; const double step : {0, 2, 4, 5, 7, 9, 11, 12}) {
    const auto start = note++ * kMelodyRate + static_cast<Index>(400 * random.uniform());
    for (int partial = 1; partial <= 15; ++partial) {
      const Eigen::ArrayXd turns = partial * pitch * std::exp2(step / 12) * time + random.uniform();
      sound.middleRows(start, kMelodyRate) +=
          envelope * (2 * std::numbers::pi * turns).sin() / std::pow(partial, tilt);
    }
  }
  return sound;
}

// Two drums and the cymbals, each struck alone.
Stems solo_hits(int seed) {
  constexpr Index kBeat = 1000;
  Stems drums(3, Samples::Zero(kTakeLength, 1));
  Random random(seed, 3);
  for (int beat = 0; beat < kTakeLength / kBeat; ++beat) {
    drums[static_cast<std::size_t>(3 * random.uniform())].middleRows(beat * kBeat, kBeat) =
        (0.5 + random.uniform()) * noise(kBeat, 1, 100 * seed + beat) *
        Eigen::ArrayXd::LinSpaced(kBeat, 0, -6).exp();
  }
  return drums;
}

// The tracks of the two drums, and a stereo one of the overheads.
Stems at_a_kit(const Stems& drums) {
  Stems tracks = close_microphones({drums[0], drums[1]}).second;
  Samples overheads(kTakeLength, 2);
  for (int m = 0; m < 2; ++m) {
    tracks[m] += heard_at(drums[2], 8 + m, 0.15, 20 + m);
    overheads.col(m) = heard_at(drums[2], 9 - m, 0.3, 30 + m) +
                       heard_at(drums[0], 18, 0.2, 40 + m) +
                       heard_at(drums[1], 15 + m, 0.2, 50 + m);
  }
  tracks.push_back(overheads);
  return tracks;
}

}  // namespace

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

TEST_CASE("a melody that is doubled at the octave is not taken for a leak") {
  for (const double bleed : {0.01, 0.03}) {
    for (int seed = 1; seed <= 12; ++seed) {
      CAPTURE(bleed);
      CAPTURE(seed);
      Random random(seed);
      const Stems own{scale_from(250, 1, random), scale_from(125, 0.7, random)};
      const Stems tracks{own[0] + heard_at(own[1], 90, bleed, seed),
                         own[1] + heard_at(own[0], 90, bleed, seed + 100)};
      const Stems cleaned = Cleaned(tracks, kMelodyRate).tracks;
      CHECK(snr(own[0], cleaned[0]) > snr(own[0], tracks[0]) + 1);
      CHECK(snr(own[1], cleaned[1]) > snr(own[1], tracks[1]) - 1);
    }
  }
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

TEST_CASE("two microphones share a player if their own sounds have one delay") {
  // The phases of a sound that reaches its own microphone so many milliseconds before the other.
  const auto peak = [](float height, float lead) -> Eigen::ArrayXcf {
    constexpr Index kBins = 256;  // of a window of 128 ms
    const Signal turns = Signal::LinSpaced(kBins, 0, kBins - 1) * lead / 128;
    return height / kBins * (Complex(0, 2 * std::numbers::pi_v<float>) * turns).exp();
  };
  const auto are_of_one = [](const Eigen::ArrayXcf& first, const Eigen::ArrayXcf& second) {
    TakeExcerpts::Phases phases{Spectrogram::Zero(first.size(), 4),
                                Spectrogram::Zero(first.size(), 4)};
    phases.of_own.middleCols(1, 2) << first, second;
    return PairFindings(phases, {0, 1}).shares_player(0, 1) == 1;
  };
  // The second has a faint peak at the first's delay. Beside a direct input that is its bleed. Far
  // from a lone drum, the rest of its sound is late echoes.
  CHECK(!are_of_one(peak(0.8F, 3.5F), peak(0.12F, -3.5F)));
  CHECK(are_of_one(peak(0.8F, 3.5F), peak(0.12F, -3.5F) + peak(0.7F, -50)));
  // An echo outweighs the direct sound in the nearer one's cells, and fakes a round trip.
  CHECK(are_of_one(peak(0.6F, 10) + peak(0.35F, 3.5F), peak(0.6F, -3.5F)));
  // Two drums that are often struck together.
  CHECK(!are_of_one(peak(0.5F, 2.5F) + peak(0.45F, -1.5F), peak(0.5F, 1.5F)));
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

TEST_CASE("drum overheads keep the whole kit, although the cymbals are theirs alone") {
  const Stems own{talker(1), talker(2), talker(3)};
  Stems tracks = at_a_kit(own);
  SUBCASE("one") { tracks[2] = tracks[2].col(0).eval(); }
  SUBCASE("a stereo pair") {}
  const Cleaned cleaned(tracks);
  CHECK((cleaned.tracks[2] == tracks[2]).all());
  CHECK(contains(cleaned.summary.warnings.at(0), "overheads"));
  CHECK(snr(own[0], cleaned.tracks[0]) > snr(own[0], tracks[0]) + 3);
}

TEST_CASE("overheads keep drums that are struck alone, whichever is the loudest") {
  for (int seed = 1; seed <= 7; ++seed) {
    for (const auto& [drum, gain] : {std::pair(0, 1.0), {0, 5.0}, {2, 5.0}, {2, 0.0}}) {
      CAPTURE(seed);
      Stems drums = solo_hits(seed);
      drums[drum] *= gain;
      Stems tracks = at_a_kit(drums);
      // As two mono tracks, the second of which mostly repeats the first.
      tracks.emplace_back(tracks[2].col(0) + 0.3 * tracks[2].col(1));
      tracks[2] = delayed(tracks[2].col(0), 2);
      const Stems cleaned = Cleaned(tracks).tracks;
      for (std::size_t n = 2; n < tracks.size(); ++n) CHECK((cleaned[n] == tracks[n]).all());
      for (std::size_t n = 0; n < 2; ++n)
        CHECK(snr(drums[n], cleaned[n]) >= snr(drums[n], tracks[n]));
    }
  }
}

TEST_CASE("an overhead loses the drums before it is taken out of them, wherever it is listed") {
  const Stems drums = solo_hits(1);
  Stems tracks = at_a_kit(drums);
  tracks[2] = tracks[2].col(0).eval();
  const Samples cleaned = Cleaned(tracks).tracks[0];
  CHECK(snr(drums[0], cleaned) > snr(drums[0], tracks[0]) + 10);
  const Samples first = Cleaned({tracks[0], tracks[2]}).tracks[0];
  CHECK((first != tracks[0]).any());
  CHECK((first == Cleaned({tracks[2], tracks[0]}).tracks[1]).all());
}

TEST_CASE("a recorder's mixdown passes through, and the tracks beside it are cleaned") {
  for (const int seed : {1, 3, 7}) {
    Stems players{talker(seed), talker(seed + 1)};
    players[1].topRows(kTakeLength * 4 / 5).setZero();
    const auto [own, tracks] = close_microphones(players);
    for (const Samples& mixdown : {Samples(tracks[0] + tracks[1]), panned(tracks[0], tracks[1])}) {
      const Cleaned cleaned({tracks[0], tracks[1], mixdown});
      CHECK((cleaned.tracks[2] == mixdown).all());
      CHECK(snr(own[1], cleaned.tracks[1]) > snr(own[1], tracks[1]) + 10);
    }
  }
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
