#include "microphones.h"
#include "stemfill/core/parallel.h"

namespace stemfill::test {
namespace {

// A fader that falls by 20 dB in the middle of the take.
Samples faded(const Samples& track) {
  return track * Eigen::ArrayXd::LinSpaced(track.rows(), 10, -10).max(0.1).min(1);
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

TEST_CASE("drum overheads keep the whole kit, although the cymbals are theirs alone") {
  auto [own, tracks] = close_microphones({talker(1), talker(2)});
  const Samples cymbals = talker(3);
  for (int m = 0; m < 2; ++m) tracks[m] += heard_at(cymbals, 8 + m, 0.15, 20 + m);
  Samples overheads(kTakeLength, 2);
  for (int m = 0; m < 2; ++m) {
    overheads.col(m) = heard_at(cymbals, 9 - m, 0.3, 30 + m) + heard_at(own[0], 18, 0.2, 40 + m) +
                       heard_at(own[1], 15 + m, 0.2, 50 + m);
  }
  SUBCASE("one") { tracks.emplace_back(overheads.col(0)); }
  SUBCASE("a stereo pair") { tracks.push_back(overheads); }
  const Cleaned cleaned(tracks);
  CHECK((cleaned.tracks[2] == tracks[2]).all());
  CHECK(contains(cleaned.summary.warnings.at(0), "overheads"));
  CHECK(snr(own[0], cleaned.tracks[0]) > snr(own[0], tracks[0]) + 3);
}

TEST_CASE("a recorder's mixdown passes through, and the tracks beside it are cleaned") {
  Stems players{talker(1), talker(2)};
  players[1].topRows(kTakeLength * 4 / 5).setZero();
  auto [own, tracks] = close_microphones(players);
  SUBCASE("in mono") { tracks.emplace_back(tracks[0] + tracks[1]); }
  SUBCASE("in stereo") { tracks.push_back(panned(tracks[0], tracks[1])); }
  const Cleaned cleaned(tracks);
  CHECK((cleaned.tracks[2] == tracks[2]).all());
  CHECK(snr(own[1], cleaned.tracks[1]) > snr(own[1], tracks[1]) + 10);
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
