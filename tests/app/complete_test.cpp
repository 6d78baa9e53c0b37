#include <cmath>

#include "support/support.h"

namespace stemfill::test {
namespace {

// Two sources in in/, and what `mask` makes of them in cut/.
struct CutFolder : ScratchFolder {
  CutFolder() {
    save_audio(*this / "in/flute.wav", flute, 8000);
    save_audio(*this / "in/ピアノ.WAV", melody(32000, 8000, 2, 2) + noise(32000, 2, 4) / 50, 8000);
    REQUIRE(run_stemfill(*this, {"mask", "in", "-o", "cut"}).status == 0);
  }

  Samples flute = melody(32000, 8000, 1, 2) + noise(32000, 2, 3) / 50;
};

TEST_CASE("mask and complete do the main job from files") {
  const CutFolder folder;
  const Outcome outcome = run_stemfill(folder, {"complete", "cut/stems", "-o", "out"});
  REQUIRE(outcome.status == 0);
  CHECK(outcome.err.empty());
  CHECK(contains(outcome.out, "periodic blackman window of 1024 samples, hop 512"));
  CHECK(exists(folder / "out/ピアノ.wav"));
  const double before = snr(folder.flute, load_audio(folder / "cut/stems/flute.wav"));
  CHECK(snr(folder.flute, load_audio(folder / "out/flute.wav")) > before + 1);

  const Outcome told = run_stemfill(
      folder, {"complete", "cut/stems/flute.wav", "--mixture", "cut/mixture.wav", "--mask",
               "cut/masks/flute.npy", "--format", "flac", "--quiet", "-o", "one"});
  CHECK(told.out.empty());
  CHECK(snr(folder.flute, load_audio(folder / "one/flute.flac")) > before + 0.5);

  CHECK(contains(run_stemfill(folder, {"complete", "in", "-o", "same", "--quiet"}).err,
                 "warning: found no holes"));
  CHECK((load_audio(folder / "same/flute.wav") == load_audio(folder / "in/flute.wav")).all());
}

TEST_CASE("complete does not ask for a mixture that it was given") {
  const ScratchFolder folder;
  for (const int seed : {1, 2}) {
    Samples source = melody(32000, 8000, seed, 2) + noise(32000, 2, seed) / 50;
    source.col(1) = 0;
    save_audio(folder / "in" / (std::to_string(seed) + ".wav"), source, 8000);
  }
  REQUIRE(run_stemfill(folder, {"mask", "in", "-o", "cut"}).status == 0);
  const Outcome outcome =
      run_stemfill(folder, {"complete", "cut/stems", "--mixture", "cut/mixture.wav", "--mask",
                            "cut/masks/1.npy", "--mask", "cut/masks/2.npy", "-o", "out"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "passes through unchanged: no holes show there"));
  CHECK_FALSE(contains(outcome.out + outcome.err, "--mixture"));
}

TEST_CASE("complete refuses bad input with one message and no output") {
  const CutFolder folder;
  save_audio(folder / "fast.wav", folder.flute, 16000);
  save_audio(folder / "mono.wav", folder.flute.col(0), 8000);
  Samples broken = folder.flute;
  broken(15000, 0) = HUGE_VAL;
  save_audio(folder / "broken.wav", broken, 8000);
  const auto with = [&](const std::string& other, int status, const std::string& cause) {
    check_refusal(folder, {"complete", "cut/stems/flute.wav", other, "-o", "out"}, status, cause);
  };
  with("absent.wav", 1, "absent.wav");
  with("fast.wav", 1, "16000 Hz");
  with("mono.wav", 1, "channel");
  with("broken.wav", 1, "broken.wav holds NaN or infinity");
  with("in/flute.wav", 1, "two outputs");
  with("--quiet", 2, "or the mixture");
  with("--rank=-1", 2, "--rank is -1");
  with("--doubt=nan", 2, "--doubt is 'nan'");
  with("--hop=0", 2, "--hop is 0");
  with("--window-size=8", 2, "--window-size is 8, but must be from 16");
  with("--nu=1", 2, "--nu goes with --method t only");
  with("`live`.wav", 1, "`live`.wav");
  with("--window=kaiser", 2, "blackman");
  with("--method=psdtf", 2, "cosine");
  with("--forc", 2, "--forc");
  check_refusal(folder, {"complete", "cut/stems", "-o", "--force"}, 2, "needs a value");
  check_refusal(folder, {"complete", "cut/stems", "-o", "in"}, 1, "--force");
  check_refusal(folder, {"complete", "cut/stems", "-o", "cut/stems", "--force"}, 1, "is an input");
  check_refusal(folder, {"complete", "cut/stems", "-o", "mono.wav/out"}, 1,
                "cannot make the folder");
}

TEST_CASE("a write that fails part of the way leaves nothing") {
  const CutFolder folder;
  for (const char* format : {"wav", "flac", "pcm16"}) {
    check_refusal(folder, {"mask", "in", "-o", "out", "--format", format}, 1, "File too large",
                  "ulimit -f 64;");
  }
}

}  // namespace
}  // namespace stemfill::test
