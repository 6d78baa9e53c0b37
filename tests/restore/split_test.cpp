// Folders that hold more, or other, than the parts of one mixture.

#include "restore/cutting.h"

namespace stemfill::test {
namespace {

constexpr Index kSplitLength = 32000;

struct ThreeParts {
  ThreeParts() {
    for (int n = 0; n < 3; ++n) {
      originals.emplace_back(melody(kSplitLength, kCutRate - 700 * n, n) +
                             noise(kSplitLength, 1, n) / 5);
    }
    stems = CutStems(originals, cut_with({Window::kHann, 512, 128})).stems;
    song = originals[0] + originals[1] + originals[2];
    whole_gain = gain(originals[0], stems[0], Completed(stems).stems[0]);
  }

  // The first of `stems` is at `place` among the completed ones.
  void check_gain(const Completed& completed, std::size_t place = 0) const {
    CHECK(whole_gain > 0.5);
    CHECK(gain(originals[0], stems[0], completed.stems[place]) > 0.8 * whole_gain);
  }

  Stems originals;
  Stems stems;
  Samples song;
  double whole_gain;
};

TEST_CASE_FIXTURE(ThreeParts,
                  "a submix and the song pass through, and the stems beside them gain") {
  const Stems given{stems[1] + stems[2], stems[0], song, stems[1], stems[2]};
  const Completed completed(given);
  check_gain(completed, 1);
  CHECK((completed.stems[0] == given[0]).all());
  CHECK((completed.stems[2] == song).all());
  CHECK(completed.summary.warnings.size() == 2);
  CHECK(completed.summary.holes.at(2) == 0);
  CHECK(completed.summary.holes.at(4) > 0.3);
  CHECK(completed.summary.placements == std::vector<Placement>(given.size()));
}

TEST_CASE_FIXTURE(ThreeParts, "an overdub passes through, and the stems beside it gain") {
  const Samples overdub = melody(kSplitLength, 9100, 8) + noise(kSplitLength, 1, 8) / 5;
  const Completed completed({overdub, stems[0], stems[1], stems[2]});
  check_gain(completed, 1);
  CHECK((completed.stems[0] == overdub).all());
}

TEST_CASE_FIXTURE(ThreeParts, "so does a clean take in place of a stem, given the mixture") {
  const MemorySource mixture(song, kCutRate);
  const Completed completed({stems[0], stems[1], originals[2]}, {}, {{}, &mixture, {}});
  check_gain(completed);
  CHECK((completed.stems[2] == originals[2]).all());
}

TEST_CASE_FIXTURE(ThreeParts, "a mixture that was mastered after the cut costs no gain") {
  const MemorySource mastered((8 * song).tanh() / 8, kCutRate, "master.wav");
  const Completed completed(stems, {}, {{}, &mastered, {}});
  check_gain(completed);
  CHECK(contains(completed.summary.warnings.at(0), "master.wav was not used"));
}

}  // namespace
}  // namespace stemfill::test
