#include "support/support.h"

namespace stemfill::test {

TEST_CASE("separate writes stems that add up, under the names that were asked for") {
  const ScratchFolder folder;
  const Samples mixture = melody(6000, 8000, 1, 2) + 0.1 * noise(6000, 2, 2);
  save_audio(folder / "mix.wav", mixture, 8000);
  save_audio(folder / "a=b.wav", noise(5000, 1, 3), 11025);
  std::vector<std::string> words{"separate", "mix.wav", "-o", "out"};
  std::vector<std::string> names;
  SUBCASE("blind") {
    words.insert(words.end(),
                 {"--sources", "2", "--method", "t", "--nu", "1", "--anneal-from", "0.5"});
    names = {"source1", "source2"};
  }
  SUBCASE("named") {
    words.insert(words.end(), {"--example", "Geräusch=a=b.wav"});
    names = {"Geräusch", "rest"};
  }
  SUBCASE("named by the file") {
    words.insert(words.end(), {"--example", "a=b.wav", "--binary"});
    names = {"a=b", "rest"};
  }
  const Outcome outcome = run_stemfill(folder, words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(contains(outcome.out, "Separated 2 stems"));
  CHECK(folder.files().size() == 4);
  Samples sum = Samples::Zero(6000, 2);
  for (const std::string& name : names) sum += load_audio(folder / "out" / (name + ".wav"));
  CHECK(snr(mixture, sum) > 120);
}

TEST_CASE("separate takes noise from a stretch of the recording, and lowers it by a limit") {
  const ScratchFolder folder;
  Samples mixture = 0.1 * noise(32000, 1, 1);
  mixture.bottomRows(20000) += melody(20000, 8000, 1);
  save_audio(folder / "mix.wav", mixture, 8000);
  const Outcome outcome = run_stemfill(
      folder,
      {"separate", "mix.wav", "--example", "hiss=0:00.1-1.4", "--max-reduction", "6", "-o", "out"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(contains(outcome.out, "steady noise"));
  const Samples rest = load_audio(folder / "out/rest.wav");
  const double share = rest.topRows(10000).matrix().norm() / mixture.topRows(10000).matrix().norm();
  CHECK(share > 0.5);
  CHECK(share < 0.56);
}

TEST_CASE("separate's help starts with the everyday uses") {
  const std::string help = run_stemfill(ScratchFolder(), {"separate", "--help"}).out;
  CHECK(help.find("noise=") < help.find("drums="));
  CHECK(help.find("violin=") < help.find("Usage"));
  CHECK(help.find("--max-reduction") < help.find("For research"));
  CHECK(help.find("For research") < help.find("--window"));
}

TEST_CASE("separate keeps its stems whatever else the output folder holds") {
  const ScratchFolder folder;
  for (const char* name : {"out/mixture.wav", "out/mixture.flac", "out/old.wav"}) {
    save_audio(folder / name, melody(4000, 8000, 1), 8000);
  }
  const Outcome outcome = run_stemfill(
      folder, {"separate", "out/mixture.wav", "--sources", "2", "--method", "kl", "-o", "out"});
  CHECK(outcome.status == 0);
  CHECK(outcome.err ==
        "stemfill: warning: out/old.wav was there before, and is not one of these stems\n");
  CHECK(exists(folder / "out/source2.wav"));
}

TEST_CASE("separate warns of a silent mixture, even when quiet") {
  const ScratchFolder folder;
  save_audio(folder / "mix.wav", Samples::Zero(4000, 1), 8000);
  const Outcome outcome =
      run_stemfill(folder, {"separate", "mix.wav", "--sources", "2", "--quiet", "-o", "out"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "warning: mix.wav is silent"));
}

TEST_CASE("separate names the cause of a refusal and writes nothing") {
  const ScratchFolder folder;
  save_audio(folder / "mix.wav", noise(4000, 2, 1), 8000);
  save_audio(folder / "silent.wav", Samples::Zero(4000, 1), 8000);
  struct Refusal {
    std::vector<std::string> words;
    int status;
    std::string cause;
  };
  const std::vector<Refusal> refusals{
      {{}, 2, "either a number of sources or examples"},
      {{"--sources", "2", "--example", "a=mix.wav"}, 2, "not both"},
      {{"--sources", "1"}, 2, "sources is 1"},
      {{"--sources", "3", "--rank", "2"}, 2, "rank is 2"},
      {{"--sources", "2", "--band", "wide"}, 2, "band is 'wide'"},
      {{"--sources", "2", "--method", "kl", "--band", "8"}, 2, "psdtf"},
      {{"--sources", "2", "--nu", "1"}, 2, "t and t-psdtf"},
      {{"--sources", "3", "--method", "ilrma"}, 2, "a channel for each source"},
      {{"--bleed", "--sources", "2"}, 2, "takes no sources"},
      {{"--example", "../a=mix.wav"}, 2, "cannot name a stem"},
      {{"--example", "rest=mix.wav"}, 2, "another name"},
      {{"--example", "a=0.3-0.1"}, 2, "runs from 0.3 to 0.1"},
      {{"--example", "a=1:00-"}, 1, "lasts 0.50 s"},
      {{"--sources", "2", "--max-reduction", "6"}, 2, "goes with examples"},
      {{"--example", "a=none.wav"}, 1, "none.wav"},
      {{"--example", "a=silent.wav"}, 1, "silent.wav is silent"},
      {{"--sources", "2", "--band", "full", "--window-size", "131072"}, 1, "would fit"}};
  for (const auto& [options, status, cause] : refusals) {
    std::vector<std::string> words{"separate", "mix.wav", "-o", "out"};
    words.insert(words.end(), options.begin(), options.end());
    check_refusal(folder, words, status, cause);
  }
}

TEST_CASE("separate --bleed writes each track under its own name, and a report") {
  const ScratchFolder folder;
  const Samples voice = melody(32000, 8000, 1) + noise(32000, 1, 1) / 20;
  Samples guitar = melody(32000, 8000, 2) + noise(32000, 1, 2) / 20;
  guitar.topRows(16000) /= 100;
  Samples track = guitar;
  track.bottomRows(31970) += 0.2 * voice.topRows(31970);
  save_audio(folder / "take/Voice.wav", voice, 8000);
  save_audio(folder / "take/Guitar.wav", track, 8000);
  const Outcome outcome =
      run_stemfill(folder, {"separate", "--bleed", "take", "-o", "out", "--report", "r.html"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(snr(guitar, load_audio(folder / "out/Guitar.wav")) > snr(guitar, track) + 10);
  CHECK(snr(voice, load_audio(folder / "out/Voice.wav")) > 40);
  CHECK(contains(load_text(folder / "r.html"), "Tracks without bleed"));
}

}  // namespace stemfill::test
