#include <fmt/format.h>

#include <cmath>

#include "io/table/records.h"
#include "support/support.h"

namespace stemfill::test {
namespace {

using Words = std::vector<std::string>;

Outcome run_small_synthetic(const ScratchFolder& folder, const Words& more) {
  Words words{"experiment", "synthetic", "--rank", "10",       "--penalty", "0.5",          "--snr",
              "6",          "--missing", "0.3",    "--trials", "1",         "--iterations", "40"};
  words.insert(words.end(), more.begin(), more.end());
  return run_stemfill(folder, words);
}

// The number in `column` of the first line of a CSV file that starts with `key`.
double number_in(const Path& path, const std::string& key, std::size_t column) {
  const std::string text = load_text(path);
  const std::string line = text.substr(text.find("\n" + key) + 1);
  return std::stod(std::string(split_records(line, ',').at(0).fields.at(column)));
}

}  // namespace

TEST_CASE("an experiment that is split or interrupted equals one run") {
  const ScratchFolder folder;
  CHECK(contains(run_small_synthetic(folder, {"-o", "whole"}).out, "Ran 4 of 4"));
  CHECK(
      contains(run_small_synthetic(folder, {"-o", "parts", "--shard", "1/2", "--threads", "1"}).out,
               "2 are left"));
  CHECK_FALSE(exists(folder / "parts/results.csv"));

  const Path journal = *std::filesystem::directory_iterator(folder / "parts/journal");
  resize_file(journal, file_size(journal) - 3);  // as a kill in mid-write leaves it
  CHECK(contains(run_small_synthetic(folder, {"-o", "parts", "--shard", "2/2"}).out, "1 are left"));
  CHECK(contains(run_small_synthetic(folder, {"-o", "parts"}).out, "Ran 1 of 4"));
  int compared = 0;
  for (const Path& path : std::filesystem::directory_iterator(folder / "whole")) {
    if (is_directory(path)) continue;
    CHECK(load_text(path) == load_text(folder / "parts" / path.filename()));
    ++compared;
  }
  CHECK(compared == 9);
  CHECK(contains(run_small_synthetic(folder, {"-o", "parts"}).out, "Ran 0 of 4"));
  CHECK(
      contains(run_small_synthetic(folder, {"-o", "parts", "--seed", "1"}).err, "other settings"));

  // Noise at 6 dB adds about 1.1 to cells of about 2.5, so plain KL is off by this in 6000 holes.
  const double offset = 6000 * (2.5 * std::log(2.5 / 3.6) + 1.1);
  const double plain = number_in(folder / "whole/results.csv", "uniform,6,0.3,0,kl,", 7);
  CHECK(plain / offset == doctest::Approx(1).epsilon(0.15));
  CHECK(number_in(folder / "whole/penalties.csv", "cosine", 4) <
        0.5 * number_in(folder / "whole/penalties.csv", "kl", 4));
}

TEST_CASE("the audio experiment starts from what mask and score give") {
  const ScratchFolder folder;
  save_audio(folder / "in/=a.wav", melody(16000, 8000, 1), 8000);
  save_audio(folder / "in/b.wav", melody(16000, 8000, 2), 8000);
  const Outcome outcome = run_stemfill(folder, {"experiment", "audio", "in", "-o", "out", "--rank",
                                                "2,3", "--penalty", "100", "--iterations", "10"});
  REQUIRE(outcome.status == 0);
  run_stemfill(folder, {"mask", "in", "-o", "cut"});
  const double sdr = number_in(folder / "out/table_6_3.csv", "none,'=a,", 2);
  CHECK(
      contains(run_stemfill(folder, {"score", "in", "cut/stems"}).out, fmt::format("{:.2f}", sdr)));
  CHECK(number_in(folder / "out/table_6_3.csv", "default,'=a,", 2) >= sdr);
  CHECK(load_text(folder / "out/singular_values.csv").ends_with(",1\n"));
}

TEST_CASE("in the chords experiment PSDTF beats NMF") {
  const ScratchFolder folder;
  const Outcome outcome = run_stemfill(folder, {"experiment", "chords", "-o", "out", "--nu", "100",
                                                "--trials", "1", "--iterations", "15"});
  REQUIRE(outcome.status == 0);
  const double nmf = number_in(folder / "out/summary.csv", "synthesised,is,", 3);
  CHECK(nmf > 10);
  CHECK(number_in(folder / "out/summary.csv", "synthesised,psdtf,", 3) > nmf);
}

TEST_CASE("experiment refuses wrong usage before it writes anything") {
  const ScratchFolder folder;
  for (Words words : std::vector<Words>{{"video"},
                                        {"audio"},
                                        {"synthetic", "--shard", "0/2"},
                                        {"synthetic", "--nu", "2"},
                                        {"synthetic", "--rank", "2,x"},
                                        {"synthetic", "--rank", "2.5"},
                                        {"chords", "--trials", "0"}}) {
    words.insert(words.begin(), {"experiment", "-o", "out"});
    CHECK(run_stemfill(folder, words).status == 2);
  }
  CHECK(folder.files().empty());
}

}  // namespace stemfill::test
