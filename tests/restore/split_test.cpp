// Folders that hold more, or other, than the parts of one mixture.

#include "restore/cutting.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::test {
namespace {

constexpr Index kSplitLength = 32000;

// Each bin's gain is off by up to half of `spread`.
Samples with_coding_noise(const Samples& song, float spread) {
  const Stft stft({Window::kHann, 256, 128}, song.rows());
  const Grid gains = 1 + spread * (random_grid(stft.bins(), stft.frames(), 4) - 0.5F);
  return stft.inverse(stft.forward(song.col(0).cast<float>()) * gains).cast<double>();
}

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

TEST_CASE_FIXTURE(ThreeParts, "so do a click track, a short overdub and a reference") {
  const Samples other = melody(kSplitLength, 9100, 8) + noise(kSplitLength, 1, 8) / 5;
  Samples clicks = 0 * other;
  for (Index start = 0; start < kSplitLength; start += 9000)
    clicks.middleRows(start, 300) = other.middleRows(start, 300);
  Samples phrase = 0 * other;
  phrase.bottomRows(3000) = other.bottomRows(3000) / 30;
  for (const Samples& stranger : {clicks, phrase, originals[1]}) {
    const Completed completed({stems[0], stems[1], stranger, stems[2]});
    check_gain(completed);
    CHECK((completed.stems[2] == stranger).all());
    CHECK(contains(completed.summary.warnings.at(0), "did not cut it"));
  }
}

TEST_CASE_FIXTURE(ThreeParts, "a stem that an earlier pass cut is not filled on the later grid") {
  const Samples first = CutStems(originals, cut_with({Window::kHann, 2048, 1024})).stems[2];
  const Samples rest = song - first - originals[1];
  const Stems second = CutStems({rest, originals[1]}, cut_with({Window::kHann, 256, 64})).stems;
  const Completed completed({second[0], second[1], first});
  CHECK(gain(originals[2], first, completed.stems[2]) >= 0);
  CHECK(gain(originals[1], second[1], completed.stems[1]) > 0.5);
}

TEST_CASE_FIXTURE(ThreeParts, "an instrumental is not the mixture of a faint singer") {
  originals[0] /= 12;
  stems = CutStems(originals, cut_with({Window::kHann, 512, 128})).stems;
  const Completed completed({stems[0], stems[1], stems[2], stems[1] + stems[2]});
  CHECK((completed.stems[0] == Completed(stems).stems[0]).all());
  CHECK(completed.summary.warnings.size() == 1);
}

TEST_CASE_FIXTURE(ThreeParts, "a clean take in place of a stem passes through, given the mixture") {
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

TEST_CASE_FIXTURE(ThreeParts, "nor does one with a coder's noise under its sound") {
  const MemorySource coded(with_coding_noise(song, 3), kCutRate, "coded.wav");
  check_gain(Completed(stems, {}, {{}, &coded, {}}));
}

TEST_CASE("nor does it hide masks that have a floor") {
  const Stems originals = two_tunes(kSplitLength);
  const Stems cut = CutStems(originals, cut_with({Window::kHann, 512, 256})).stems;
  const Stems floored{cut[0] + 0.25 * cut[1], 0.25 * cut[0] + cut[1]};
  const MemorySource coded(with_coding_noise(cut[0] + cut[1], 0.5), kCutRate, "coded.wav");
  CHECK(gain(originals[0], floored[0], Completed(floored, {}, {{}, &coded, {}}).stems[0]) > 2);
}

TEST_CASE_FIXTURE(ThreeParts, "a reference beside its stem is the one that the mixture lacks") {
  const MemorySource mixture(song, kCutRate);
  const Completed completed({originals[0], stems[0], stems[1], stems[2]}, {}, {{}, &mixture, {}});
  check_gain(completed, 1);
  CHECK((completed.stems[0] == originals[0]).all());
}

TEST_CASE_FIXTURE(ThreeParts, "given masks are used without a mixture that does not fit them") {
  const CutStems cut(originals, cut_with({Window::kHann, 512, 256}));
  std::deque<MemoryMask> masks;
  CompleteInputs inputs;
  for (const Grid& mask : cut.masks) inputs.masks.push_back(&masks.emplace_back(std::vector{mask}));
  const Stems expected = Completed(cut.stems, {}, inputs).stems;
  const MemorySource noisy(song + noise(kSplitLength, 1, 9) / 10, kCutRate);
  inputs.mixture = &noisy;
  CHECK((Completed(cut.stems, {}, inputs).stems[0] == expected[0]).all());

  inputs = {{}, nullptr, {inputs.masks[0]}};
  const Samples alone = Completed({cut.stems[0]}, {}, inputs).stems[0];
  const MemorySource foreign(noise(kSplitLength, 1, 9), kCutRate);
  inputs.mixture = &foreign;
  CHECK((Completed({cut.stems[0]}, {}, inputs).stems[0] == alone).all());
}

TEST_CASE_FIXTURE(ThreeParts,
                  "a faint stem that was normalised is not called absent beside a missing one") {
  originals[0] /= 16;
  stems = CutStems(originals, cut_with({Window::kHann, 512, 128})).stems;
  const MemorySource mixture(originals[0] + originals[1] + originals[2], kCutRate);
  const Completed completed({50 * stems[0], stems[1]}, {}, {{}, &mixture, {}});
  for (const std::string& warning : completed.summary.warnings)
    CHECK(!contains(warning, "make up the mixture"));
}

}  // namespace
}  // namespace stemfill::test
