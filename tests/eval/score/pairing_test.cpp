#include "fixtures.h"
#include "score/stem_names.h"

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
  const std::vector<std::string> names{"bass", "drums", "vocals"};
  const Stems swapped({band.estimates[1], band.estimates[0], band.estimates[2]}, names);
  CHECK(has_note(score({Stems(band.references, names).sources(), swapped.sources()}, quick()),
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

TEST_CASE("stems that are only numbered pair by their sound") {
  const Band band(2, 5000, 1);
  const Stems references(band.references, {"s1", "s2"});
  const Stems swapped({band.estimates[1], band.estimates[0]}, {"s1", "s2"});
  for (const bool sdr_only : {false, true}) {
    ScoreOptions options = quick();
    options.sdr_only = sdr_only;
    const ScoreSummary summary = score({references.sources(), swapped.sources()}, options);
    CHECK(summary.notes.empty());
    CHECK(summary.stems[0].estimate.name == "s2");
    options.pairing = Pairing::kOrder;
    check_close(summary.stems[0].estimate.scores,
                score_arrays(band.references, band.estimates, options).stems[0].estimate.scores);
    CHECK(score({references.sources(), swapped.sources()}, options).stems[0].estimate.name == "s1");
  }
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

TEST_CASE("stems are recognised by the words in their names") {
  using Texts = std::vector<std::string>;
  const Texts band{"bass", "drums", "other", "vocals"};
  const Texts duet{"vocals", "no vocals"};
  for (const Texts& names : {Texts{"1_song_(Vocals)", "1_song_(Instrumental)"},
                             {"Drum and Bass_(Vocals)", "Drum and Bass_(No Vocals)"},
                             {"a_(Vocals)_Kim_Vocal_2", "a_(Instrumental)_Kim_Vocal_2"},
                             {"vox - The Other Side", "karaoke - The Other Side"},
                             {"Song (Instrumental)_vocals", "Song (Instrumental)_no_vocals"},
                             {"Bass Song - voice", "Bass Song - inst"},
                             {"a_vocals", "a_non-vocals"},
                             {"vocals", "no_vocals"}}) {
    CAPTURE(names[0]);
    CHECK(estimate_keys(names, band) == duet);
  }
  CHECK(estimate_keys({"Bass Song_drums"}, band) == Texts{"drums"});
  CHECK(estimate_keys({"lead vocals", "backing vocals", "bassoon"}, band) == Texts(3));
  CHECK(estimate_keys({"out_violin", "out_cello"}, {"01-cello", "01-violin"}) ==
        Texts{"violin", "cello"});
  CHECK(estimate_keys({"a lead vox", "a vocals", "a bass"}, {"vocals", "lead vocals", "bass"}) ==
        Texts{"lead vocals", "vocals", "bass"});
  CHECK(estimate_keys({"mix_s1", "mix_s2"}, {"s1", "s2"}) == Texts(2));
}

TEST_CASE("all but one stem is scored against that sum, under any name for it") {
  const Band band(3, 9000, 1);
  const Recordings& s = band.references;
  const Recordings& e = band.estimates;
  const Stems references(s, {"bass", "drums", "vocals"});
  const auto check = [&](const char* name, int one, int other, const char* sum) {
    const ScoreSummary summary =
        score({references.sources(), Stems({e[one] + e[other]}, {name}).sources()}, quick());
    REQUIRE(summary.stems.size() == 1);
    CHECK(summary.stems[0].name == sum);
    check_close(summary.stems[0].estimate.scores,
                score_arrays({s[one] + s[other], s[3 - one - other]}, {e[one] + e[other]}, quick())
                    .stems[0]
                    .estimate.scores);
  };
  check("1_song_(Instrumental).wav", 0, 1, "accompaniment");
  check("1_song_(No Drums).wav", 0, 2, "no_drums");
}

TEST_CASE("an estimate of unknown name is not paired with a reference that it does not resemble") {
  const Band band(3, 9000, 1);
  const Recordings& e = band.estimates;
  const Stems references(band.references, {"bass", "drums", "vocals"});
  const auto score_of = [&](const Recordings& estimates, const std::vector<std::string>& names) {
    return score({references.sources(), Stems(estimates, names).sources()}, quick());
  };
  const ScoreSummary sum = score_of({e[2], e[0] + e[1]}, {"vocals", "band"});
  CHECK(sum.stems.size() == 1);
  CHECK(has_note(sum, "band resembles no one reference"));
  CHECK(score_of({e[0], e[1], noise(9000, 1, 77)}, {"bass", "drums", "hiss"}).stems.size() == 2);
  CHECK(contains(error_of([&] { score_of({noise(9000, 1, 77)}, {"hiss"}); }), "`pairing=best`"));
  const Stems uneven({band.references[0], 0.01 * band.references[1]}, {"bass", "drums"});
  CHECK(score({uneven.sources(), Stems({e[0], noise(9000, 1, 77)}, {"bass", "hiss"}).sources()},
              quick())
            .stems.size() == 1);
  const Recordings& s = band.references;
  const Stems soft_voice({s[0], s[1], 0.3 * s[2]}, {"bass", "drums", "vocals"});
  const Stems leaky({e[1], e[2], 0.3 * s[2] + 0.2 * s[0]}, {"drums", "vocals", "take"});
  CHECK(score({soft_voice.sources(), leaky.sources()}, quick()).stems.size() == 2);
  // A separation that failed is still scored, or a data set's median would flatter it.
  const Samples mixture = e[0] + e[1] + e[2];
  CHECK(score_of({mixture, mixture, 0 * mixture}, {"a", "b", "c"}).stems.size() == 3);
}

TEST_CASE("other stands for all the rest if it sounds so, and instruments add up") {
  const Band band(4, 9000, 1);
  const Recordings& s = band.references;
  const Recordings& e = band.estimates;
  const Stems four(s, {"bass", "drums", "other", "vocals"});
  const Stems two({s[0] + s[1] + s[2], s[3]}, {"accompaniment", "vocals"});
  const auto first_of = [](const Stems& references, const Stems& estimates) {
    return score({references.sources(), estimates.sources()}, quick()).stems.at(0);
  };
  const Stems split({e[0] + e[1] + e[2], e[3]}, {"a_(other)", "a_(vocals)"});
  const Scores expected = first_of(two, split).estimate.scores;
  CHECK(first_of(four, split).name == "accompaniment");
  check_close(first_of(four, split).estimate.scores, expected);
  CHECK(first_of(four, Stems({e[2], e[3]}, {"other", "vocals"})).name == "other");
  CHECK(score({four.sources(),
               Stems({e[1] + e[2], e[0], e[3]}, {"other", "bass", "vocals"}).sources()},
              quick())
            .stems.at(1)
            .name == "rest");

  const StemScores sum = first_of(two, Stems(e, {"bass", "drums", "other", "vocals"}));
  CHECK(sum.estimate.name == "bass + drums + other");
  check_close(sum.estimate.scores, expected);
}

TEST_CASE("instruments without a reference join other if they are part of it") {
  const Band band(3, 9000, 1);
  const Recordings& s = band.references;
  const Recordings& e = band.estimates;
  const Stems estimates(e, {"other", "piano", "vocals"});
  const auto other_among = [&](const Stems& references) {
    return score({references.sources(), estimates.sources()}, quick()).stems.at(0).estimate;
  };
  const EstimateScores sum = other_among(Stems({s[0] + s[1], s[2]}, {"other", "vocals"}));
  CHECK(sum.name == "other + piano");
  check_close(
      sum.scores,
      score_arrays({s[0] + s[1], s[2]}, {e[0] + e[1], e[2]}, quick()).stems[0].estimate.scores);
  CHECK(other_among(Stems(s, {"other", "synth", "vocals"})).name == "other");
}

TEST_CASE("a mixture among the references is no stem") {
  const Band band(2, 9000, 1);
  const Recordings& s = band.references;
  const Samples mixture = s[0] + s[1] + 0.1 * noise(9000, 1, 77);
  const Stems estimates(band.estimates, {"bass", "drums"});
  for (const char* name : {"a_mix", "a_Mixture", "a_linear_mixture"}) {
    const Stems references({mixture, s[0], s[1]}, {name, "a_bass", "a_drums"});
    const ScoreSummary summary = score({references.sources(), estimates.sources()}, quick());
    CHECK(summary.notes.empty());
    CHECK(summary.stems.at(0).references == std::vector<Index>{1});
    check_close(summary.stems[0].estimate.scores,
                score_arrays(s, band.estimates, quick()).stems[0].estimate.scores);
  }
}

TEST_CASE("a stem's name in a lone estimate's title counts only if the sound agrees") {
  const Band band(3, 9000, 1);
  const Stems references(band.references, {"bass", "drums", "vocals"});
  const auto stem_of = [&](const Samples& estimate, const char* name) {
    return score({references.sources(), Stems({estimate}, {name}).sources()}, quick())
        .stems.at(0)
        .name;
  };
  CHECK(stem_of(band.estimates[2], "Bass Song - take 2") == "vocals");
  CHECK(stem_of(band.estimates[0] + band.estimates[2], "bass_take_2") == "bass");
  CHECK(stem_of(noise(9000, 1, 77), "bass_take_2") == "bass");
  CHECK(stem_of(band.estimates[2], "Song_(Bass)_take_2") == "bass");
}

TEST_CASE("a lone estimate whose name misleads is pointed out") {
  const Band band(3, 9000, 1);
  const Stems references(band.references, {"bass", "drums", "vocals"});
  CHECK(has_note(
      score({references.sources(), Stems({band.estimates[2]}, {"Say No_vocals"}).sources()},
            quick()),
      "may be mixed up"));
}

TEST_CASE("beside a single reference, the rest of the mixture interferes") {
  const Band band(3, 9000, 2);
  const Recordings& s = band.references;
  const MemorySource mixture(s[0] + s[1] + s[2], kScoreRate);
  for (const ScoreVariant variant : {ScoreVariant::kSources, ScoreVariant::kMuseval}) {
    const ScoreSummary lone =
        score({Stems({s[0]}).sources(), Stems({band.estimates[0]}).sources(), {}, &mixture},
              quick(variant));
    CHECK(lone.notes.empty());
    check_close(lone.stems.at(0).estimate.scores,
                score_arrays({s[0], s[1] + s[2]}, {band.estimates[0]}, quick(variant))
                    .stems[0]
                    .estimate.scores);
  }
}

TEST_CASE("references that are nearly dependent are named") {
  const Band band(4, 9000, 2);
  const Recordings& s = band.references;
  Samples echo = 0.02 * s[2];
  echo.bottomRows(8980) += 0.5 * s[0].topRows(8980);
  const auto with_third = [&](const Samples& third) {
    return score_arrays({s[0], s[1], third, s[3]}, {band.estimates[0]}, quick());
  };
  CHECK(has_note(with_third(s[0] + s[1] + 0.03 * s[2]), "mixes of the others: 0, 1, 2"));
  CHECK(has_note(with_third(echo), "mixes of the others: 2"));
  CHECK_FALSE(has_note(with_third(s[2] + 0.5 * s[0]), "mixes of the others"));
  CHECK_FALSE(has_note(with_third(0 * s[2]), "mixes of the others"));

  ScoreOptions options = quick();
  options.sdr_only = true;
  options.pairing = Pairing::kBest;  // which needs the whole fit
  CHECK_FALSE(has_note(score_arrays({s[0], s[1], echo}, {band.estimates[0]}, options), "SIR"));
}

TEST_CASE("systems that are scored together get the scores that they get alone") {
  const Band band(3, 9000, 2);
  const Recordings& e = band.estimates;
  const Stems references(band.references, {"bass", "drums", "vocals"});
  const Stems baseline({e[0] + e[1], e[1], e[2] + e[0]}, {"bass", "drums", "vocals"});
  const Stems duet({e[2], e[0] + e[1]}, {"vocals", "no_vocals"});
  const Stems blind({e[2], 0.5 * e[0], e[1]}, {"a", "b", "c"});
  const Stems all({e[0], e[1], 2 * e[2], e[1]}, {"bass", "drums", "vocals", "accompaniment"});
  std::vector<ScoreInputs> systems;
  for (const Stems* stems : {&duet, &blind, &all}) {
    systems.push_back({references.sources(), stems->sources(), baseline.sources()});
  }
  ScoreOptions refit = quick();
  refit.refit = true;
  for (const ScoreOptions& options : {quick(), quick(ScoreVariant::kMuseval), refit}) {
    for (std::size_t system = 0; const ScoreSummary& together : score_systems(systems, options)) {
      const ScoreSummary alone = score(systems[system++], options);
      REQUIRE(together.stems.size() == alone.stems.size());
      CHECK(together.notes == alone.notes);
      for (std::size_t stem = 0; stem < alone.stems.size(); ++stem) {
        CHECK(together.stems[stem].name == alone.stems[stem].name);
        check_close(together.stems[stem].estimate.scores, alone.stems[stem].estimate.scores);
        check_close(together.stems[stem].improvement(), alone.stems[stem].improvement());
      }
    }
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
