// Stems that were handled after they were cut, or cut with an unusual STFT. No option is given.

#include <numbers>

#include "io/resampled_source.h"
#include "restore/complete/cancellation.h"
#include "restore/complete/placement_search.h"
#include "restore/cutting.h"
#include "stemfill/spectral/stft.h"

namespace stemfill::test {
namespace {

constexpr Index kHandledLength = 32000;

// What the first of two tunes gains when nothing was done to its stem.
struct Handling {
  Stems originals = two_tunes(kHandledLength);
  MemorySource mixture{originals[0] + originals[1], kCutRate};
  Stems stems = CutStems(originals).stems;
  double whole_gain = gain(originals[0], stems[0], Completed(stems).stems[0]);
};

// A negative delay trims the start.
Samples with_lead_in(const Samples& samples, Index delay) {
  return MemorySource(samples, kCutRate).read(-delay, samples.rows() + delay);
}

Samples converted(const Samples& samples, int from, int to) {
  return ResampledSource(MemorySource(samples, from), to).read_all();
}

bool tells(const CompleteSummary& summary, std::string_view part) {
  return std::ranges::any_of(summary.notes,
                             [&](const std::string& note) { return contains(note, part); });
}

TEST_CASE_FIXTURE(Handling, "stems that were normalised one by one gain, and keep their levels") {
  const Stems scaled{1.7 * stems[0], 0.2 * stems[1]};
  for (const AudioSource* given : std::initializer_list<const AudioSource*>{&mixture, nullptr}) {
    const Completed completed(scaled, {}, {{}, given, {}});
    const auto& placements = completed.summary.placements;
    CHECK(placements[1].gain / placements[0].gain == doctest::Approx(0.2 / 1.7).epsilon(0.002));
    CHECK(gain(1.7 * originals[0], scaled[0], completed.stems[0]) > 0.9 * whole_gain);
    CHECK(gain(0.2 * originals[1], scaled[1], completed.stems[1]) > 0.9 * whole_gain);
    CHECK(tells(completed.summary, given != nullptr ? "14.0 dB quieter" : "18.6 dB quieter"));
  }
  const Completed lone({scaled[0]}, {}, {{}, &mixture, {}});
  CHECK(gain(1.7 * originals[0], scaled[0], lone.stems[0]) > 0.9 * whole_gain);
}

TEST_CASE_FIXTURE(Handling, "a stem that is trimmed or late gains, and keeps its start") {
  for (const AudioSource* given : std::initializer_list<const AudioSource*>{&mixture, nullptr}) {
    for (const Index delay : {-300, 1105}) {
      INFO(delay, given != nullptr);
      const Samples moved = with_lead_in(stems[1], delay);
      const Completed completed({stems[0], moved}, {}, {{}, given, {}});
      CHECK(completed.summary.placements[1].delay == delay);
      CHECK(gain(with_lead_in(originals[1], delay), moved,
                 completed.stems[1].topRows(moved.rows())) > 0.7 * whole_gain);
    }
  }
}

TEST_CASE("a loop's delay is found though a repeat of it stands clearer in the mixture") {
  constexpr Index kHalf = 144000;
  Samples loop = noise(12000, 1, 1).replicate(24, 1);
  loop.topRows(12000) *= 1.1;
  Samples rest = 5 * noise(2 * kHalf, 1, 2);
  rest.bottomRows(kHalf).setZero();
  const MemorySource mixture(loop + rest, kCutRate);
  for (const Index delay : {0, 64, -1105}) {
    const MemorySource stem(with_lead_in(loop, delay), kCutRate);
    CHECK(place_on_mixture({{&stem}, &mixture, {}}, stem.shape()).certain[0].delay == delay);
  }
  // Beside the rest, a delay of a whole bar shows too.
  const MemorySource late(with_lead_in(loop, 12000), kCutRate);
  const MemorySource other(rest, kCutRate);
  CHECK(place_on_mixture({{&late, &other}, &mixture, {}}, late.shape()).certain[0].delay == 12000);
}

TEST_CASE_FIXTURE(Handling, "stems that are to add up take the mixture's level and start") {
  CompleteOptions options;
  options.add_up = true;
  const Completed completed({3 * stems[0], with_lead_in(stems[1], -300)}, options,
                            {{}, &mixture, {}});
  CHECK(snr(originals[0] + originals[1], completed.stems[0] + completed.stems[1]) > 200);
  CHECK(gain(originals[0], stems[0], completed.stems[0]) > 0.5 * whole_gain);
}

TEST_CASE_FIXTURE(Handling, "stems whose ends differ by seconds gain where both go on") {
  constexpr Index kShort = kHandledLength - 2 * Index{kCutRate};
  const Completed completed({stems[0], stems[1].topRows(kShort)});
  CHECK(gain(originals[0].topRows(kShort), stems[0].topRows(kShort),
             completed.stems[0].topRows(kShort)) > 0.5 * whole_gain);
  CHECK((completed.stems[0] == stems[0]).bottomRows(kCutRate).all());
}

TEST_CASE_FIXTURE(Handling, "resampled stems gain, and a mixture may have any rate") {
  constexpr int kRate = 11025;
  const Stems faster{converted(stems[0], kCutRate, kRate), converted(stems[1], kCutRate, kRate)};
  const Completed completed(faster, {}, {}, kRate);
  CHECK(completed.summary.cut_rate == kCutRate);
  CHECK(tells(completed.summary, "resampled"));
  const Samples original = converted(originals[0], kCutRate, kRate);
  CHECK(gain(original, faster[0], completed.stems[0]) > 0.8 * whole_gain);
  CHECK(gain(original, faster[0], Completed({faster[0]}, {}, {{}, &mixture, {}}, kRate).stems[0]) >
        0.8 * whole_gain);
}

TEST_CASE_FIXTURE(Handling, "a stereo song serves a mono stem, and a mono song a stereo stem") {
  const Samples song = mixture.read_all();
  const Samples side = noise(song.rows(), 1, 9);
  Samples wide(song.rows(), 2);
  wide << song + side, song - side;
  const MemorySource stereo(wide, kCutRate);
  const Samples expected = Completed({stems[0]}, {}, {{}, &mixture, {}}).stems[0];
  CHECK(snr(expected, Completed({stems[0]}, {}, {{}, &stereo, {}}).stems[0]) > 80);
  const Samples doubled = Completed({stems[0].replicate(1, 2)}, {}, {{}, &mixture, {}}).stems[0];
  CHECK(gain(originals[0], stems[0], doubled.col(1)) > 0.8 * whole_gain);
  const MemorySource surround(song.replicate(1, 6), kCutRate);
  CHECK_THROWS_AS(Completed({stems[0]}, {}, {{}, &surround, {}}), Error);
}

TEST_CASE_FIXTURE(Handling, "a mask's floor is found and taken out") {
  const Stems floored{0.95 * stems[0] + 0.05 * stems[1], 0.05 * stems[0] + 0.95 * stems[1]};
  const Completed completed(floored, {}, {{}, &mixture, {}});
  CHECK(tells(completed.summary, "-26 dB, which was taken out"));
  CHECK(gain(originals[0], floored[0], completed.stems[0]) > 0.6 * whole_gain);
  CHECK(snr(floored[0] + floored[1], completed.stems[0] + completed.stems[1]) > 200);
}

TEST_CASE("a floor does not hide a window of an unusual size") {
  const Stems originals = two_tunes(kHandledLength);
  const StftSettings grid{Window::kHann, 400, 200};
  const Stems cut = CutStems(originals, cut_with(grid)).stems;
  const Stems floored{0.9 * cut[0] + 0.1 * cut[1], 0.1 * cut[0] + 0.9 * cut[1]};
  const Completed completed(floored);
  CHECK(completed.summary.stft == grid);
  CHECK(gain(originals[0], floored[0], completed.stems[0]) > 1);
}

TEST_CASE("masks that were raised to a floor leave each stem at its level") {
  Stems originals = two_tunes(kHandledLength);
  originals[0] /= 4;
  const MemorySource mixture(originals[0] + originals[1], kCutRate);
  const Stems cut = CutStems(originals).stems;
  const Stems floored{cut[0] + 0.1 * cut[1], 0.1 * cut[0] + cut[1]};
  for (const AudioSource* given : std::initializer_list<const AudioSource*>{&mixture, nullptr}) {
    const Completed completed(floored, {}, {{}, given, {}});
    CHECK(gain(originals[0], floored[0], completed.stems[0]) > 3);
    CHECK(gain(originals[1], floored[1], completed.stems[1]) > 0.3);
    CHECK(snr(mixture.read_all(), completed.stems[0] + completed.stems[1]) > 35);
  }
}

TEST_CASE_FIXTURE(Handling, "a high floor is taken out too, unless the masks are in doubt") {
  const Stems floored{stems[0] + 0.25 * stems[1], 0.25 * stems[0] + stems[1]};
  CHECK(gain(originals[0], floored[0], Completed(floored).stems[0]) > 2);
  CompleteOptions wary;
  wary.doubt = 0.2;
  const Stems kept = Completed(floored, wary).stems;
  CHECK(snr(floored[0] + floored[1], kept[0] + kept[1]) > 100);
}

TEST_CASE_FIXTURE(Handling,
                  "where stems cancel shows their gains, and clean tracks have no such place") {
  const auto found = [](const Samples& stem, const Samples& others) {
    return gain_by_cancellation(stem.cast<float>(), others.cast<float>());
  };
  const Stems sparse{melody(kHandledLength, kCutRate, 1), melody(kHandledLength, kCutRate, 2)};
  const Stems cut = CutStems(sparse).stems;
  for (const double scale : {0.1, 1.0, 3.0}) {
    CHECK(found(scale * cut[1], cut[0]) == doctest::Approx(scale).epsilon(0.1).scale(0));
  }
  CHECK(found(3 * originals[1], originals[0]) == 1);
}

TEST_CASE_FIXTURE(Handling, "a passage that was muted stays silent") {
  Stems muted = stems;
  muted[0].middleRows(12000, 6000).setZero();
  for (const AudioSource* given : std::initializer_list<const AudioSource*>{&mixture, nullptr}) {
    const Completed completed(muted, {}, {{}, given, {}});
    CHECK((completed.stems[0].middleRows(12000, 6000) == 0).all());
    CHECK((completed.stems[0] != muted[0]).any());
    if (given == nullptr)
      CHECK(snr(muted[0] + muted[1], completed.stems[0] + completed.stems[1]) > 200);
  }
}

TEST_CASE_FIXTURE(Handling, "binary masks show under noise like a codec's") {
  const Stft stft({Window::kSqrtHann, 256, 128}, kHandledLength);
  Stems noisy;
  for (int n = 0; n < 2; ++n) {
    const Grid errors = 0.3F * (random_grid(stft.bins(), stft.frames(), n) - 0.5F);
    noisy.emplace_back(
        (stft.weigh(stems[n].cast<float>(), 1 + errors) / stft.coverage()).cast<double>());
  }
  const Completed completed(noisy);
  CHECK(tells(completed.summary, "lossy coding"));
  CHECK(gain(originals[0], noisy[0], completed.stems[0]) > 0.2 * whole_gain);
}

TEST_CASE("a faint but steady sign of a dense grid is believed") {
  const Stems originals{
      noise(2 * kHandledLength, 1, 1) / 2 + melody(2 * kHandledLength, kCutRate, 1),
      noise(2 * kHandledLength, 1, 2) / 2 + melody(2 * kHandledLength, kCutRate, 2)};
  const StftSettings stft{Window::kHann, 512, 128};
  Stems noisy = CutStems(originals, cut_with(stft)).stems;
  for (int n = 0; n < 2; ++n) noisy[n] += 0.1 * noise(2 * kHandledLength, 1, 5 + n);
  const Completed completed(noisy);
  CHECK(completed.summary.stft == stft);
  CHECK(gain(originals[0], noisy[0], completed.stems[0]) > 0.1);
}

TEST_CASE("a mixture of other sounds is named, and not used") {
  const Stems stems = CutStems(two_tunes()).stems;
  const MemorySource other(melody(24000, kCutRate + 700, 9) + noise(24000, 1, 9) / 50, kCutRate,
                           "other.wav");
  const Completed completed(stems, {}, {{}, &other, {}});
  CHECK(contains(completed.summary.warnings.at(0), "other.wav was not used"));
  CHECK((completed.stems[0] == Completed(stems).stems[0]).all());
}

TEST_CASE("tracks that meet only at edits or at a crossover are left alone") {
  const Stems tunes = two_tunes(kHandledLength);
  const Waveform fade = (0.5 + 8 * Waveform::LinSpaced(kHandledLength, 0, 14).sin()).max(0).min(1);
  const Stft stft({Window::kHann, 512, 128}, kHandledLength);
  Grid lows = Grid::Zero(stft.bins(), stft.frames());
  lows.topRows(30).setOnes();
  const Samples bass = (stft.weigh(tunes[0].cast<float>(), lows) / stft.coverage()).cast<double>();
  CompleteOptions options;
  options.keep_soft = true;
  for (const Stems& stems :
       {Stems{tunes[0] * fade, tunes[1] * (1 - fade)}, Stems{bass, tunes[0] - bass}}) {
    CHECK((Completed(stems, options).stems[0] == stems[0]).all());
  }
}

TEST_CASE("tracks that a gate alternates at the period of a frame grid are left alone") {
  const Waveform turns = Waveform::NullaryExpr(2 * kHandledLength, [](Index n) {
    return std::clamp(0.5 + 1.3 * std::sin(std::numbers::pi * static_cast<double>(n) / 1024), 0.0,
                      1.0);
  });
  const Stems stems{
      turns * (melody(turns.size(), kCutRate, 1) + noise(turns.size(), 1, 1) / 5),
      (1 - turns) * (melody(turns.size(), kCutRate, 2) + noise(turns.size(), 1, 2) / 5)};
  const Completed completed(stems);
  CHECK((completed.stems[0] == stems[0]).all());
  CHECK(contains(completed.summary.warnings.at(0), "take turns"));
}

TEST_CASE_FIXTURE(Handling, "a silent stem stays silent, and given masks suit scaled stems") {
  const Completed completed({stems[0], stems[1], 0 * stems[1]});
  CHECK((completed.stems[2] == 0).all());
  CHECK(gain(originals[0], stems[0], completed.stems[0]) > 0.8 * whole_gain);
  const MemoryMask mask({CutStems(originals).masks[0]});
  CHECK(gain(originals[0], stems[0],
             Completed({stems[0], stems[1] / 4}, {}, {{}, nullptr, {&mask}}).stems[0]) >
        0.8 * whole_gain);
}

TEST_CASE("taking out the floors of three stems makes none louder") {
  Stems originals = two_tunes(kHandledLength);
  originals.emplace_back(melody(kHandledLength, kCutRate, 7) + noise(kHandledLength, 1, 7) / 50);
  Stems stems = CutStems(originals).stems;
  const Samples mixture = stems[0] + stems[1] + stems[2];
  for (Samples& stem : stems) stem = 0.9 * stem + 0.1 * mixture;
  const Completed completed(stems);
  for (std::size_t n = 0; n < stems.size(); ++n) {
    CHECK(gain(originals[n], stems[n], completed.stems[n]) > 0.5);
    CHECK(completed.stems[n].square().sum() < stems[n].square().sum());
  }
}

TEST_CASE_FIXTURE(Handling, "a floor on one stem alone leaves the other at its level") {
  const Stems floored{stems[0] + 0.25 * stems[1], stems[1]};
  for (const AudioSource* given : std::initializer_list<const AudioSource*>{&mixture, nullptr}) {
    const Completed completed(floored, {}, {{}, given, {}});
    for (const int n : {0, 1}) CHECK(gain(originals[n], floored[n], completed.stems[n]) > 0.5);
  }
}

TEST_CASE("a floor is taken out where its stem rests too") {
  Stems originals = two_tunes(2 * kHandledLength);
  originals[0].bottomRows(kHandledLength).setZero();
  const Stems cut = CutStems(originals).stems;
  const Stems floored{cut[0] + 0.25 * cut[1], 0.25 * cut[0] + cut[1]};
  const auto in_rest = [](const Samples& stem) {
    return stem.bottomRows(kHandledLength / 2).square().sum();
  };
  CHECK(in_rest(Completed(floored).stems[0]) < 0.1 * in_rest(floored[0]));
}

TEST_CASE("any size, hop and padding of the STFT is found") {
  const Stems originals = two_tunes(2 * kHandledLength);
  for (const StftSettings& stft : {StftSettings{Window::kHann, 320, 80},
                                   {Window::kHann, 600, 200},
                                   {Window::kHamming, 200, 80, 0, false, 56},
                                   {Window::kHann, 512, 256, 0, false, 512},
                                   {Window::kHann, 600, 150, 0, false, 424},
                                   {Window::kHann, 714, 357, -100},
                                   {Window::kBlackman, 701, 263}}) {
    INFO(stft.describe());
    const CutStems cut(originals, cut_with(stft));
    const Completed completed(cut.stems);
    CHECK(completed.summary.stft.value_or(StftSettings()).describe() == stft.describe());
    CHECK(gain(originals[0], cut.stems[0], completed.stems[0]) > 1);
  }
}

}  // namespace
}  // namespace stemfill::test
