#include "fixtures.h"

namespace stemfill::test {
namespace {

TEST_CASE("stems pair by name in any case and with any extension") {
  const Band band(2, 5000, 1);
  const Stems references(band.references, {"a/Vocals.wav", "a/bass.wav"});
  const Stems estimates({band.estimates[1], band.estimates[0]}, {"b/BASS.FLAC", "b/vocals.mp3"});
  const ScoreSummary summary = score({references.sources(), estimates.sources()}, quick());
  CHECK(summary.stems[0].name == "Vocals");
  CHECK(summary.stems[0].estimate.index == 1);
  CHECK(summary.notes.empty());

  const Stems twins(band.estimates, {"b/bass.wav", "b/Bass.flac"});
  CHECK(contains(error_of([&] { score({references.sources(), twins.sources()}); }), "same name"));
}

TEST_CASE("twelve shuffled estimates find their references") {
  constexpr int kCount = 12;
  const Band band(kCount, 5000, 1);
  Recordings shuffled(kCount);
  std::vector<std::string> names;
  for (int stem = 0; stem < kCount; ++stem) {
    shuffled[(5 * stem + 3) % kCount] = band.estimates[stem];
    names.push_back("source" + std::to_string(stem));
  }
  const ScoreSummary summary =
      score({Stems(band.references).sources(), Stems(shuffled, names).sources()}, quick());
  REQUIRE(summary.stems.size() == kCount);
  for (const StemScores& stem : summary.stems) {
    CHECK(stem.estimate.index == (5 * stem.references[0] + 3) % kCount);
  }
}

TEST_CASE("swapped names are pointed out, and stems left over are named") {
  const Band band(3, 5000, 1);
  CHECK(has_note(score_arrays(band.references,
                              {band.estimates[1], band.estimates[0], band.estimates[2]}, quick()),
                 "`pairing=best`"));

  const ScoreSummary fewer = score(
      {Stems(band.references).sources(), Stems({band.estimates[2]}, {"x"}).sources()}, quick());
  REQUIRE(fewer.stems.size() == 1);
  CHECK(fewer.stems[0].name == "2");
  CHECK(has_note(fewer, "the reference 1 has no estimate"));
  check_close(fewer.stems[0].estimate.scores,
              score_arrays(band.references, band.estimates, quick()).stems[2].estimate.scores);
  CHECK(has_note(score_arrays({band.references[0]}, band.estimates, quick()),
                 "the estimate 2 has no reference"));
}

TEST_CASE("the pairing can change from window to window") {
  Band band(2, 12000, 1);
  band.estimates[0].topRows(4000).swap(band.estimates[1].topRows(4000));
  ScoreOptions options = quick();
  options.pairing = Pairing::kBestPerWindow;
  CHECK(contains(error_of([&] { validate(options); }), "`refit`"));
  options.refit = true;
  const EstimateScores first =
      score_arrays(band.references, band.estimates, options).stems[0].estimate;
  CHECK(first.window_indices == std::vector<Index>{1, 0, 0});
  CHECK(first.index == 0);
  CHECK(first.windows[0][Metric::kSir] > 15);
}

TEST_CASE("an accompaniment is scored beside the vocals alone, and a rest against what is left") {
  const Band band(3, 9000, 2);
  const Recordings& s = band.references;
  const Recordings& e = band.estimates;
  const ScoreOptions options = quick(ScoreVariant::kMuseval);
  const Stems references(s, {"bass", "drums", "vocals"});
  const ScoreSummary trio = score_arrays(s, e, options);
  const ScoreSummary duet = score_arrays({s[0] + s[1], s[2]}, {e[0] + e[1], e[2]}, options);

  const Stems all({e[0], e[1], e[2], e[0] + e[1]}, {"bass", "drums", "vocals", "accompaniment"});
  const ScoreSummary summary = score({references.sources(), all.sources()}, options);
  REQUIRE(summary.stems.size() == 4);
  CHECK(summary.stems[0].name == "accompaniment");
  check_close(summary.stems[0].estimate.scores, duet.stems[0].estimate.scores);
  check_close(summary.stems[1].estimate.scores, trio.stems[0].estimate.scores);
  check_close(summary.stems[3].estimate.scores, duet.stems[1].estimate.scores);

  for (const char* name : {"no_vocals", "rest"}) {
    const Stems two({e[0] + e[1], e[2]}, {name, "vocals"});
    const ScoreSummary pair = score({references.sources(), two.sources()}, options);
    REQUIRE(pair.stems.size() == 2);
    check_close(pair.stems[0].estimate.scores, duet.stems[0].estimate.scores);
    CHECK(pair.notes.empty());
  }
}

TEST_CASE("museval leaves out references that have no estimate") {
  const Band band(3, 9000, 1);
  const Recordings two = {band.estimates[0], band.estimates[1]};
  const ScoreOptions options = quick(ScoreVariant::kMuseval);
  check_close(score_arrays(band.references, two, options).stems[0].estimate.scores,
              score_arrays({band.references[0], band.references[1]}, two, options)
                  .stems[0]
                  .estimate.scores);
}

}  // namespace
}  // namespace stemfill::test
