#include <nlohmann/json.hpp>

#include "eval/score/fixtures.h"
#include "score/markup.h"

namespace stemfill::test {
namespace {

/// Writes ref/TRACK and est/TRACK. A larger `hiss` makes the estimates worse.
void save_track(const ScratchFolder& folder, const Path& track, double hiss = 0) {
  const Band band(2, 9000, 1);
  for (int stem = 0; const char* name : {"bass.wav", "vocals.wav"}) {
    save_audio(folder / "ref" / track / name, band.references[stem], kScoreRate);
    save_audio(folder / "est" / track / name, band.estimates[stem] + hiss * noise(9000, 1, 9),
               kScoreRate);
    ++stem;
  }
  save_audio(folder / "ref" / track / "mixture.wav", band.references[0] + band.references[1],
             kScoreRate);
}

TEST_CASE("score prints a table that names its variant, or JSON") {
  const ScratchFolder folder;
  save_track(folder, "");
  const Outcome table =
      run_stemfill(folder, {"score", "ref", "est", "--mixture", "ref/mixture.wav"});
  CHECK(table.status == 0);
  CHECK(table.err == "");
  CHECK(contains(table.out, "BSS-Eval sources"));
  CHECK(contains(table.out, "Improvement"));

  const auto json =
      nlohmann::json::parse(run_stemfill(folder, {"score", "ref", "est", "--variant", "images",
                                                  "--baseline", "est", "--json"})
                                .out);
  CHECK(json["variant"] == "images");
  REQUIRE(json["stems"].size() == 2);
  CHECK(json["stems"][1]["name"] == "vocals");
  CHECK(json["stems"][1]["sdr"].get<double>() ==
        doctest::Approx(
            snr(load_audio(folder / "ref/vocals.wav"), load_audio(folder / "est/vocals.wav"))));
  CHECK(json["stems"][1]["isr_improvement"] == 0.0);
}

TEST_CASE("score spells infinite and undefined scores, and odd names stay text") {
  const ScratchFolder folder;
  const std::string name = "=1+1,\"\xff.wav";
  save_audio(folder / name, noise(3000, 1, 1), kScoreRate);
  const Outcome outcome = run_stemfill(folder, {"score", name, name, "--json", "--csv", "s.csv"});
  const auto stem = nlohmann::json::parse(outcome.out)["stems"][0];
  CHECK(stem["sdr"] == "inf");
  CHECK(stem["sir"].is_null());
  CHECK(contains(stem["undefined"]["sir"].get<std::string>(), "no other reference"));
  CHECK(contains(load_text(folder / "s.csv"), "\"'=1+1,\"\"\xff\",sources,inf,,inf,inf\n"));
}

TEST_CASE("score takes the median over a data set and outlives a bad track") {
  const ScratchFolder folder;
  for (int hiss = 0;
       const char* track : {"test/a", "test/b", "test/c", "test/d", "test/e", "train/f"}) {
    save_track(folder, track, hiss++);
  }
  save_text(folder / "est/test/d/bass.wav", "not audio");
  remove_all(folder / "est/test/e");
  remove_all(folder / "est/train");
  rename(folder / "est/test/b", folder / "est/B");

  const Outcome outcome =
      run_stemfill(folder, {"score", "ref", "est", "--json", "--mixture", "mixture.wav",
                            "--museval-json", "out", "--windows-csv", "w.csv"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "test/d is not scored"));
  CHECK(contains(outcome.err, "1 track(s) have no estimates: test/e"));
  const auto json = nlohmann::json::parse(outcome.out);
  CHECK(json["variant"] == "museval");
  CHECK(json["failures"].size() == 1);
  REQUIRE(json["tracks"].size() == 3);
  CHECK(json["tracks"][1]["name"] == "test/b");
  for (const char* key : {"sdr", "sdr_improvement"}) {
    CHECK(json["stems"][0][key] == json["tracks"][1]["stems"][0][key]);
  }

  const auto frames =
      nlohmann::json::parse(load_text(folder / "out/test/b.json"))["targets"][0]["frames"];
  REQUIRE(frames.size() == 2);
  CHECK(frames[1]["time"] == 1);
  CHECK(frames[0]["metrics"]["SIR"].get<double>() + frames[1]["metrics"]["SIR"].get<double>() ==
        doctest::Approx(2 * json["stems"][0]["sir"].get<double>()));
  CHECK(std::ranges::count(load_text(folder / "w.csv"), '\n') == 1 + 3 * 2 * 2);
}

TEST_CASE("score compares systems, outlives a bad one, and keeps their names as text") {
  const ScratchFolder folder;
  const std::string odd = "=a_b|<i>&\\%[";
  for (const std::string& system : {odd, std::string("x/out"), std::string("y/out")}) {
    for (int hiss = 0; const char* track : {"a", "b", "c"}) {
      save_track(folder, track, 0.1 * static_cast<double>(system[0] % 7) + hiss++);
    }
    create_directories((folder / system).parent_path());
    rename(folder / "est", folder / system);
  }
  save_text(folder / "y/out/b/bass.wav", "not audio");
  create_directories(folder / "bad/a");
  save_text(folder / "bad/a/bass.wav", "not audio");
  const Outcome outcome = run_stemfill(
      folder, {"score",  "ref",       odd,           "x/out",           "y/out/", "bad",
               "--json", "--mixture", "mixture.wav", "--table",         "t.md",   "--table",
               "t.tex",  "--table",   "t.csv",       "--csv",           "s.csv",  "--museval-json",
               "out",    "--report",  "r.html",      "--filter-length", "32"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "y/out: b is not scored"));
  CHECK(contains(outcome.err, "bad is not scored"));
  const auto json = nlohmann::json::parse(outcome.out);
  REQUIRE(json["systems"].size() == 3);
  const auto alone = nlohmann::json::parse(
      run_stemfill(folder, {"score", "ref", "x/out", "--json", "--mixture", "mixture.wav",
                            "--variant", "museval", "--filter-length", "32"})
          .out);
  CHECK(json["systems"][1]["stems"][0]["sir"].get<double>() ==
        doctest::Approx(alone["stems"][0]["sir"].get<double>()));
  CHECK(json["statistics"][2]["system"] == "x/out");
  CHECK(json["statistics"][2]["median"] == json["systems"][1]["stems"][0]["sdr"]);
  CHECK(json["differences"][1]["versus"] == "mixture");
  CHECK(json["differences"][1]["median"] == json["systems"][1]["stems"][0]["sdr_improvement"]);
  CHECK(json["differences"][4]["tracks"] == 2);

  CHECK(contains(load_text(folder / "t.md"), R"(| bass | =a\_b\|\<i\>\&\\%\[ | 3 |)"));
  CHECK(contains(load_text(folder / "t.md"), "median of the tracks' differences"));
  CHECK(
      contains(load_text(folder / "t.tex"),
               R"(bass & =a\_b\textbar{}\textless{}i\textgreater{}\&\textbackslash{}\%{[} & 3 &)"));
  CHECK(contains(load_text(folder / "t.csv"), "\nsdr,bass,'" + odd + ",mixture,3,"));
  CHECK(load_text(folder / "s.csv").starts_with("system,track,stem,estimate,variant,sdr,"));
  CHECK(exists(folder / "out/y/out/test/c.json"));
  CHECK_FALSE(contains(load_text(folder / "r.html"), "<i>"));
}

TEST_CASE("no system gains by failing on its hardest track") {
  const ScratchFolder folder;
  for (const char* system : {"whole", "mute", "blind", "lost"}) {
    for (int hiss = 0; const char* track : {"a", "b", "c"}) save_track(folder, track, hiss++);
    rename(folder / "est", folder / system);
  }
  save_audio(folder / "mute/c/bass.wav", Samples::Zero(9000, 1), kScoreRate);
  remove(folder / "blind/c/bass.wav");
  save_audio(folder / "blind/c/s1.wav", noise(9000, 1, 77), kScoreRate);
  remove_all(folder / "lost/c");
  const auto json = nlohmann::json::parse(
      run_stemfill(folder, {"score", "ref", "whole", "mute", "blind", "lost", "--json", "--table",
                            "t.md", "--report", "r.html", "--filter-length", "32"})
          .out);
  const double median = json["systems"][0]["stems"][0]["sdr"];
  for (const int system : {1, 2, 3}) {
    CHECK(json["systems"][system]["stems"][0]["sdr"].get<double>() == doctest::Approx(median));
    CHECK(json["statistics"][system]["median"].get<double>() == doctest::Approx(median));
    CHECK(json["statistics"][system]["mean"] == "-inf");
  }
  CHECK(json["differences"][0]["mean"] == "-inf");  // mute less whole
  CHECK(json["differences"][1]["mean"] == "-inf");  // blind less whole
  CHECK(json["differences"][3]["tracks"] == 2);     // nothing is known of the lost track
  CHECK(contains(load_text(folder / "t.md"), "| bass | lost | 2 of 3 |"));
  CHECK(contains(run_stemfill(folder, {"score", "ref", "blind", "--filter-length", "32"}).out,
                 "2 of 3"));
  const auto gains =
      nlohmann::json::parse(run_stemfill(folder, {"score", "ref", "whole", "lost", "--json",
                                                  "--mixture", "mixture.wav", "--sdr-only"})
                                .out)["differences"];
  CHECK(gains[1]["median"].get<double>() == doctest::Approx(gains[0]["median"].get<double>()));
  const std::string one = run_stemfill(folder, {"score", "ref/c", "mute/c"}).out;
  CHECK(contains(one.substr(one.find("(mean)")), "n/a"));
}

TEST_CASE("stems that carry their track's name are one stem of the data set") {
  const ScratchFolder folder;
  for (const std::string track : {"01-Air", "02-Gigue"}) {
    save_track(folder, track);
    for (const char* stem : {"bass.wav", "vocals.wav"}) {
      rename(folder / "ref" / track / stem, folder / "ref" / track / (track + "-" + stem));
    }
  }
  const auto json =
      nlohmann::json::parse(run_stemfill(folder, {"score", "ref", "est", "--json"}).out);
  REQUIRE(json["stems"].size() == 2);
  CHECK(json["stems"][0]["name"] == "bass");
  CHECK(json["stems"][0]["tracks"] == 2);
}

TEST_CASE("two models' files in one folder are refused, and so are folders by source") {
  const ScratchFolder folder;
  for (int seed = 0;
       const char* name :
       {"ref/bass", "ref/drums", "ref/other", "ref/vocals", "est/song_(Vocals)_Kim_Vocal_2",
        "est/song_(Instrumental)_Kim_Vocal_2", "est/song_(Vocals)_HQ", "est/song_(Instrumental)_HQ",
        "tt/s1/050a", "tt/s1/051b", "tt/s2/050a", "tt/s2/051b"}) {
    save_audio(folder / fmt::format("{}.wav", name), noise(8000, 1, ++seed), 8000);
  }
  CHECK(contains(run_stemfill(folder, {"score", "ref", "est"}).err, "are both named as the"));
  CHECK(contains(run_stemfill(folder, {"score", "tt", "tt"}).err, "a folder for each source"));
}

TEST_CASE("a long LaTeX table goes on over pages, and its Greek is mathematics") {
  ScoreTable table{"Title", {{"system", "SDR"}}};
  table.rows.resize(50, {"β-NMF Ω", "-1.00"});
  const std::string text = latex(table);
  CHECK(contains(text, R"($\beta$-NMF $\Omega$ & $-$1.00)"));
  CHECK(contains(text, "Title (continued)"));
  CHECK(std::ranges::count(text, '&') == 49 + 2);
}

TEST_CASE("score takes a stem file's tracks at 16 bits, as the musdb package does") {
  const ScratchFolder folder;
  std::string inputs;
  for (int track = 0; track < 5; ++track) {
    save_audio(folder / fmt::format("{}.wav", track), 12 * melody(16000, 16000, track), 16000);
    inputs += fmt::format("-i {}.wav ", track);
  }
  run_ffmpeg(folder, inputs + "-map 0 -map 1 -map 2 -map 3 -map 4 -c:a aac a.stem.mp4");
  run_ffmpeg(folder, "-i a.stem.mp4 -map 0:1 -c:a pcm_s16le drums.wav");
  const Outcome outcome =
      run_stemfill(folder, {"score", "a.stem.mp4/drums", "drums.wav", "--json"});
  CHECK(nlohmann::json::parse(outcome.out)["stems"][0]["si_sdr"] == "inf");
}

TEST_CASE("score refuses bad requests with the cause, and writes nothing") {
  const ScratchFolder folder;
  save_track(folder, "");
  save_audio(folder / "fast.wav", noise(9000, 1, 1), 2 * kScoreRate);
  save_audio(folder / "wide.wav", noise(9000, 2, 1), kScoreRate);
  create_directory(folder / "empty");
  const auto with = [&](std::vector<std::string> words, int status, std::string_view cause) {
    words.insert(words.begin(), {"score", "--csv", "out.csv", "ref"});
    check_refusal(folder, words, status, cause);
  };
  with({"fast.wav"}, 1, "8000 Hz");
  with({"wide.wav"}, 1, "2 channel");
  with({"empty"}, 1, "holds no stems");
  with({"missing"}, 1, "missing");
  with({"est", "--windows-csv", "est/bass.wav", "--force"}, 1, "is an input");
  with({"est", "--table", "t.xlsx"}, 2, ".csv, .md, .tex");
  with({"est", "--hop", "0.5"}, 2, "such as 1.5s");
  with({"est", "--window-size", "nans"}, 2, "window-size");
  with({"est", "--filter-length", "0"}, 2, "filter-length");
  with({"est", "--baseline", "est", "--mixture", "wide.wav"}, 2, "not both");
}

}  // namespace
}  // namespace stemfill::test
