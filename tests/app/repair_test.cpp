#include "restore/damage.h"

namespace stemfill::test {
namespace {

TEST_CASE("repair passes a clean file through and says so") {
  const ScratchFolder folder;
  save_audio(folder / "take.wav", take(1, 2), kTakeRate);
  const Outcome outcome = run_stemfill(folder, {"repair", "take.wav", "-o", "fixed.wav"});
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.err, "warning: there is nothing to repair"));
  CHECK((load_audio(folder / "fixed.wav") == take(1, 2)).all());
}

TEST_CASE("repair lists its findings, and takes them back after editing") {
  const ScratchFolder folder;
  const Samples damaged = with_dropouts(take(2), {{3000, 3080}, {9000, 9160}});
  save_audio(folder / "take.wav", damaged, kTakeRate);
  const Outcome listed =
      run_stemfill(folder, {"repair", "take.wav", "--list", "--labels", "found.txt"});
  CHECK(contains(listed.out, "1.125 s       20.0 ms  dropout\nFound 2 dropouts."));
  CHECK(folder.files() == std::vector<std::string>{"found.txt", "take.wav"});

  const std::string labels = load_text(folder / "found.txt");
  save_text(folder / "found.txt", labels.substr(0, labels.find('\n') + 1));
  const Outcome mended =
      run_stemfill(folder, {"repair", "take.wav", "--regions", "found.txt", "-o", "fixed.wav"});
  CHECK(contains(mended.out, "Repaired 1 dropout."));
  CHECK(contains(mended.err, "1 more"));
  CHECK(contains(mended.err, "--find all"));
  const Samples fixed = load_audio(folder / "fixed.wav");
  CHECK((fixed.middleRows(3000, 80) != 0).all());
  CHECK((fixed.bottomRows(12000) == damaged.bottomRows(12000)).all());
}

TEST_CASE("repair lists a possible dropout, and fills it on request") {
  const ScratchFolder folder;
  Samples notes = take(1);
  notes.topRows(4000) = 0.3 * noise(4000, 1, 2);
  notes.topRows(4000) += synthesised(0.5, [](double t) { return 0.2 * sine(2900, t); });
  notes.middleRows(4000, 400).setZero();
  save_audio(folder / "take.wav", notes, kTakeRate);
  const Outcome outcome =
      run_stemfill(folder, {"repair", "take.wav", "--labels", "found.txt", "-o", "same.wav"});
  CHECK(contains(outcome.out, "50.0 ms  possible dropout"));
  CHECK(!contains(outcome.out, "Repaired"));
  CHECK(run_stemfill(folder, {"repair", "take.wav", "--list"})
            .out.ends_with("dropout\nFound 1 possible fault(s), which only --doubtful repairs.\n"));
  CHECK((load_audio(folder / "same.wav") == load_audio(folder / "take.wav")).all());
  CHECK(load_text(folder / "found.txt") == "0.500000\t0.550000\tpossible dropout\n");
  save_text(folder / "found.txt", "0.500000\t0.550000\tdropout\n");
  CHECK(contains(
      run_stemfill(folder, {"repair", "take.wav", "--regions", "found.txt", "-o", "new.wav"}).out,
      "Repaired 1 dropout."));
  CHECK(contains(outcome.err, "--doubtful repairs them"));
  run_stemfill(folder, {"repair", "take.wav", "--doubtful", "-o", "all.wav"});
  CHECK((load_audio(folder / "all.wav") == load_audio(folder / "new.wav")).all());
}

TEST_CASE("repair takes a level in dBFS and looks for clicks on request") {
  const ScratchFolder folder;
  save_audio(folder / "take.wav", with_clicks(take(1), {4000}, 0.05), kTakeRate);
  const Outcome outcome = run_stemfill(
      folder, {"repair", "take.wav", "--list", "--find", "all+clicks", "--clip-level", "-20"});
  CHECK(contains(outcome.out, "samples beyond -2"));
  CHECK(contains(outcome.out, ", 1 click."));
}

TEST_CASE("restored peaks pass full scale in float, and lower PCM by one gain") {
  const ScratchFolder folder;
  save_audio(folder / "take.wav", clipped(12 * take(1), -1, 1), kTakeRate);
  const Outcome floats = run_stemfill(folder, {"repair", "take.wav", "-o", "float.wav"});
  CHECK(contains(floats.out, "at 0.0 dBFS"));
  const Outcome outcome = run_stemfill(folder, {"repair", "take.wav", "-o", "pcm.flac"});
  CHECK(contains(outcome.err, "lowered by"));
  CHECK(!contains(outcome.err, "will clip again"));
  const Samples full = load_audio(folder / "float.wav");
  const double excess = std::ceil(200 * std::log10(full.abs().maxCoeff())) / 10;
  CHECK(contains(floats.err, fmt::format("gain of -{:.1f} dB makes them fit; --format", excess)));
  const Samples lowered = load_audio(folder / "pcm.flac");
  CHECK(full.abs().maxCoeff() > 1.3);
  CHECK(snr(full, lowered * (full.abs().maxCoeff() / lowered.abs().maxCoeff())) > 100);
}

TEST_CASE("repair refuses wrong requests and leaves nothing behind") {
  const ScratchFolder folder;
  save_audio(folder / "take.wav", take(1), kTakeRate);
  save_text(folder / "bad.txt", "0.1\t0.2\nsoon\tlater\n");
  save_text(folder / "good.txt", "0.1\t0.2\n");
  CHECK(run_stemfill(folder, {"repair", "take.wav"}).status == 2);
  CHECK(run_stemfill(folder, {"repair", "take.wav", "--list", "-o", "x.wav"}).status == 2);
  const Outcome bad =
      run_stemfill(folder, {"repair", "take.wav", "--regions", "bad.txt", "-o", "x.wav"});
  CHECK(bad.status == 1);
  CHECK(contains(bad.err, "bad.txt, line 2"));
  CHECK(run_stemfill(folder, {"repair", "take.wav", "--regions", "good.txt", "--labels", "good.txt",
                              "--force"})
            .status != 0);
  CHECK(load_text(folder / "good.txt") == "0.1\t0.2\n");
  CHECK(folder.files() == std::vector<std::string>{"bad.txt", "good.txt", "take.wav"});
}

}  // namespace
}  // namespace stemfill::test
