#include "restore/damage.h"

namespace stemfill::test {
namespace {

bool is_same_file(const Path& one, const Path& other) { return load_text(one) == load_text(other); }

TEST_CASE("complete mirrors a folder of songs, each as it comes out alone") {
  const ScratchFolder folder;
  create_directories(folder / "songs/test");
  for (const int song : {1, 2}) {
    for (const int n : {1, 2}) {
      const int seed = 10 * song + n;
      save_audio(folder / fmt::format("in/{}.wav", n),
                 melody(16000, 8000, seed) + noise(16000, 1, seed) / 50, 8000);
    }
    REQUIRE(run_stemfill(folder, {"mask", "in", "-o", "cut", "--force"}).status == 0);
    rename(folder / "cut/stems", folder / "songs/test" / std::to_string(song));
  }
  save_text(folder / "songs/bad/1.wav", "");
  REQUIRE(run_stemfill(folder, {"complete", "songs/test/2", "-o", "alone"}).status == 0);
  const Outcome outcome = run_stemfill(folder, {"complete", "songs", "-o", "songs/out"});
  CHECK(outcome.status == 1);
  CHECK(outcome.out.starts_with("songs/test/1:\n"));
  CHECK(contains(outcome.err, "songs/bad/1.wav is empty"));
  CHECK(contains(outcome.err, "1 of 3 inputs failed"));
  CHECK(is_same_file(folder / "songs/out/test/2/1.wav", folder / "alone/1.wav"));
  CHECK_FALSE(exists(folder / "songs/out/bad"));
  CHECK(contains(run_stemfill(folder, {"complete", "songs", "-o", "songs/out", "--force"}).err,
                 "1 of 3"));
}

TEST_CASE("an output folder among the songs hides only earlier results") {
  const ScratchFolder folder;
  for (const char* name : {"songs/a/1.wav", "songs/a/2.wav", "songs/b/1.wav", "songs/b/2.wav"}) {
    save_audio(folder / name, noise(8000, 1, 1), 8000);
  }
  for (const char* output : {"songs/out", "songs/out", "songs/a"}) {
    CHECK(run_stemfill(folder, {"complete", "songs", "--keep-soft", "--force", "-o", output})
              .status == 0);
  }
  CHECK(exists(folder / "songs/a/a/1.wav"));
  CHECK_FALSE(exists(folder / "songs/out/out"));
}

TEST_CASE("repair takes files and folders, and goes on past a bad file") {
  const ScratchFolder folder;
  save_audio(folder / "in/a.wav", with_dropouts(take(1), {{3000, 3080}}), kTakeRate);
  save_text(folder / "in/b.wav", "");
  save_audio(folder / "c.wav", take(2), kTakeRate);
  const Outcome outcome = run_stemfill(folder, {"repair", "in", "c.wav", "-o", "out"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "in/b.wav is empty"));
  CHECK(contains(outcome.err, "warning: c.wav: "));
  CHECK(run_stemfill(folder, {"repair", "in/a.wav", "-o", "alone/"}).status == 0);
  CHECK(is_same_file(folder / "out/a.wav", folder / "alone/a.wav"));
  CHECK(folder.files() == std::vector<std::string>{"alone/a.wav", "c.wav", "in/a.wav", "in/b.wav",
                                                   "out/a.wav", "out/c.wav"});

  const Outcome listed = run_stemfill(folder, {"repair", "c.wav", "in/a.wav", "--list"});
  CHECK(listed.out.starts_with("c.wav:\nFound nothing to repair.\nin/a.wav:\n"));
  CHECK(run_stemfill(folder, {"repair", "in", "-o", "one.wav"}).status == 2);
  CHECK(run_stemfill(folder, {"repair", "in", "--labels", "one.txt"}).status == 2);
}

TEST_CASE("an item replaces neither another's input nor its output") {
  const ScratchFolder folder;
  save_audio(folder / "x/a.wav", take(1), kTakeRate);
  save_audio(folder / "y/a.wav", take(2), kTakeRate);
  const Outcome twice =
      run_stemfill(folder, {"repair", "x", "y", "--find=none", "-o", "out", "--force"});
  CHECK(contains(twice.err, "y/a.wav: out/a.wav is taken by x/a.wav"));
  CHECK((load_audio(folder / "out/a.wav") == take(1)).all());
  CHECK(contains(run_stemfill(folder, {"repair", "x", "y", "-o", "y", "--force"}).err,
                 "x/a.wav: y/a.wav is an input"));
  CHECK((load_audio(folder / "y/a.wav") == take(2)).all());
}

TEST_CASE("separate gives each mixture a folder, named for its song") {
  const ScratchFolder folder;
  save_audio(folder / "duet.wav", melody(8000, 8000, 1) + melody(8000, 8000, 2), 8000);
  save_audio(folder / "Song/mixture.wav", melody(8000, 8000, 3) + melody(8000, 8000, 4), 8000);
  CHECK(
      run_stemfill(folder, {"separate", "duet.wav", "Song/mixture.wav", "--sources=2", "-o", "all"})
          .status == 0);
  CHECK(
      run_stemfill(folder, {"separate", "Song/mixture.wav", "--sources=2", "-o", "alone"}).status ==
      0);
  CHECK(is_same_file(folder / "all/Song/source2.wav", folder / "alone/source2.wav"));
  CHECK(exists(folder / "all/duet/source1.wav"));
  CHECK(run_stemfill(folder, {"separate", ".", "-o", "none"}).status == 2);
}

TEST_CASE("score takes a data set of stem files") {
  const ScratchFolder folder;
  std::string inputs;
  for (int seed = 0; const char* name : {"mixture", "drums", "bass", "other", "vocals"}) {
    save_audio(folder / fmt::format("estimates/Song/{}.wav", name), noise(8000, 1, ++seed), 8000);
    inputs += fmt::format("-i estimates/Song/{}.wav ", name);
  }
  create_directories(folder / "set/test");
  run_ffmpeg(folder,
             inputs + "-map 0 -map 1 -map 2 -map 3 -map 4 -c:a alac set/test/Song.stem.mp4");
  CHECK(run_stemfill(folder, {"score", "set", "estimates", "--csv", "a.csv"}).status == 0);
  CHECK(contains(load_text(folder / "a.csv"), "test/Song,vocals"));
}

}  // namespace
}  // namespace stemfill::test
