#include "support/support.h"

namespace stemfill::test {
namespace {

/// Writes sources/{a,b}.wav, and cuts them into cut/.
void save_duet(const ScratchFolder& folder) {
  constexpr int kRate = 8000;
  save_audio(folder / "sources/a.wav", melody(2 * kRate, kRate, 1), kRate);
  save_audio(folder / "sources/b.wav", melody(2 * kRate, kRate, 2), kRate);
  REQUIRE(run_stemfill(folder, {"mask", "sources", "-o", "cut"}).status == 0);
}

/// Runs the command quietly with a report, and returns the page.
std::string page_of(const ScratchFolder& folder, std::vector<std::string> words) {
  words.insert(words.end(), {"--quiet", "--report", "page.html"});
  const Outcome outcome = run_stemfill(folder, words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return load_text(folder / "page.html");
}

int count_parts(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

TEST_CASE("the report of complete has both versions, the holes, the findings and the settings") {
  const ScratchFolder folder;
  save_duet(folder);
  const std::string page =
      page_of(folder, {"complete", "cut/stems", "-o", "out put", "--method", "l1", "--window",
                       "blackman", "--window-size", "1024", "--iterations", "5"});
  CHECK(count_parts(page, "data:audio/flac") == 6);
  CHECK(count_parts(page, "class=\"holes\"") == 2);
  CHECK(count_parts(page, "blackman window of 1024 samples") == 1);
  CHECK(count_parts(page, "stemfill complete cut/stems -o &#39;out put&#39;") == 1);
  CHECK(count_parts(page, "<td>--iterations</td><td>5</td>") == 1);
}

TEST_CASE("the report of separate plays each stem beside the mixture") {
  const ScratchFolder folder;
  save_duet(folder);
  const std::string page =
      page_of(folder, {"separate", "cut/mixture.wav", "--sources", "2", "--method", "kl", "--rank",
                       "2", "--iterations", "5", "-o", "out"});
  CHECK(count_parts(page, "data:audio/flac") == 6);
  CHECK(count_parts(page, "<h2>source2</h2>") == 1);
}

TEST_CASE("the report of repair lists and marks the faults") {
  const ScratchFolder folder;
  save_audio(folder / "take.wav", melody(16000, 8000, 1), 8000);
  save_text(folder / "marks.txt", "1\t1.01\n");
  const std::string page =
      page_of(folder, {"repair", "take.wav", "--regions", "marks.txt", "-o", "fixed.flac"});
  CHECK(count_parts(page, "data:audio/flac") == 3);
  CHECK(count_parts(page, " at 1.000 s</text>") == 1);
  CHECK(count_parts(page, "class=\"holes\"") == 1);
  CHECK(count_parts(page, ">1.000</td>") == 1);
  CHECK(run_stemfill(folder, {"repair", "take.wav", "--list", "--report", "b.html"}).status == 2);
}

TEST_CASE("a report never takes the place of audio, nor of an earlier page") {
  const ScratchFolder folder;
  save_duet(folder);
  save_text(folder / "old.html", "old");
  const auto before = folder.files();
  CHECK(run_stemfill(folder, {"complete", "--report", "cut/mixture.wav", "cut/stems", "-o", "out",
                              "--force"})
            .status == 2);
  CHECK(contains(
      run_stemfill(folder, {"complete", "cut/stems", "-o", "out", "--report", "old.html"}).err,
      "--force"));
  CHECK(folder.files() == before);
}

TEST_CASE("asking for a report changes no score") {
  const ScratchFolder folder;
  save_duet(folder);
  CHECK(
      run_stemfill(folder, {"score", "sources", "cut/stems", "--json"}).out ==
      run_stemfill(folder, {"score", "sources", "cut/stems", "--json", "--report", "a.html"}).out);
  CHECK(count_parts(load_text(folder / "a.html"), "Scores in windows of 1 s") == 2);
}

}  // namespace
}  // namespace stemfill::test
