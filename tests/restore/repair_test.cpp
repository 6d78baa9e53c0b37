#include "damage.h"
#include "restore/repair/bands.h"
#include "stemfill/core/parallel.h"

namespace stemfill::test {
namespace {

Samples rows_of(const Samples& samples, double start, double end) {
  return samples.middleRows(samples_in(start, kTakeRate), samples_in(end - start, kTakeRate));
}

/// The amplitude of a sine at `hertz` in a sound that holds whole periods of it.
double amplitude_at(double hertz, const Samples& sound) {
  const double seconds = static_cast<double>(sound.rows()) / kTakeRate;
  const auto part = [&](double delay) {
    return 2 *
           (sound * synthesised(seconds, [=](double t) { return sine(hertz, t + delay); })).mean();
  };
  return std::hypot(part(0), part(0.25 / hertz));
}

TEST_CASE("clicks are removed, also from silence, and nothing else is changed") {
  Samples clean = take(2, 2);
  clean.topRows(2000).setZero();
  const Samples damaged = with_clicks(clean, {900, 4000, 4030, 9000, 9400, 15000}, 0.1);
  const RepairOptions options = seeking(Search::kClicks);
  Samples fixed;
  with_threads(3, [&] { fixed = repaired(damaged, options); });
  CHECK(snr(clean, fixed) > snr(clean, damaged) + 25);
  CHECK((fixed != damaged).count() < 2 * 6 * 30);
  with_threads(1, [&] { CHECK((repaired(damaged * 0x1p-9, options) == fixed * 0x1p-9).all()); });

  const MemorySource source(damaged, kTakeRate);
  const std::string text =
      format_labels(labels_of(diagnose(source, options).faults, source.shape()));
  CHECK((repaired(damaged, marking(parse_labels(text, ""))) == fixed).all());
}

TEST_CASE("clicks are removed from sound that was resampled to a higher rate") {
  const auto low_passed = [](Samples sound) {
    const Index inner = sound.rows() - 1;
    for (int n = 0; n < 8; ++n)
      sound.topRows(inner) = Samples(sound.topRows(inner) + sound.bottomRows(inner)) / 2;
    return sound;
  };
  const Samples clean = low_passed(take(2));
  const Samples damaged = low_passed(with_clicks(take(2), {2100, 4300, 9000, 15000}, 0.5));
  CHECK(snr(clean, repaired(damaged, seeking(Search::kClicks))) > snr(clean, damaged) + 6);
}

TEST_CASE("crackle is removed") {
  const Samples clean = take(2);
  std::vector<Index> starts;
  for (Index start = 200; start < 15700; start += 180 + start % 71) starts.push_back(start);
  const Samples damaged = with_clicks(clean, starts, 0.08);
  CHECK(snr(clean, repaired(damaged, seeking(Search::kClicks))) > snr(clean, damaged) + 6);
}

TEST_CASE("samples that wrapped round are put back exactly") {
  const Samples clean = quantised(1.4 * take(2) / take(2).abs().maxCoeff());
  const Samples damaged = clean - 2 * (clean / 2 + 0.5).floor();
  CHECK((repaired(damaged, seeking(Search::kClicks)) == clean).all());
  CHECK(snr(0.3 * clean, repaired(0.3 * damaged, seeking(Search::kClicks))) > 40);
}

TEST_CASE("a region whose two frequencies are equal is rebuilt at all of them") {
  const Samples clean = take(1);
  const Samples damaged = with_clicks(clean, {4000}, 0.5);
  const Samples fixed = repaired(damaged, marking({{0.499, 0.503, "", FrequencyBand{900, 900}}}));
  CHECK(snr(clean, fixed) > snr(clean, damaged) + 25);
}

TEST_CASE("long clipping has no seam where its patches meet") {
  const Samples clean = synthesised(10, [](double t) { return sine(211.3, t) + sine(347.9, t); });
  const Samples damaged = clipped(clean, -1.5, 1.5);
  const Samples fixed = repaired(damaged);
  // Single precision limits the rest to about 120 dB.
  CHECK(snr(rows_of(clean, 4.95, 5.05), rows_of(fixed, 4.95, 5.05)) > 110);
  CHECK(snr(clean, fixed) > 45);
  CHECK((clean.abs() >= 1.5 || fixed == clean).all());
}

TEST_CASE("dropouts are filled, also when close together or near the ends") {
  const Samples clean =
      synthesised(2, [](double t) { return sine(211.3, t) + sine(347.9, t) / 2; }) +
      0.01 * noise(16000, 1, 1);
  const Intervals spans{{20, 100},    {4000, 4160}, {4170, 4330},
                        {4340, 4348}, {9000, 9800}, {15900, 15990}};
  const Samples damaged = with_dropouts(clean, spans);
  const Samples fixed = repaired(damaged, with_doubtful());
  for (const Interval& span : spans) {
    CAPTURE(span.start);
    CHECK(snr(clean.middleRows(span.start, span.size()),
              fixed.middleRows(span.start, span.size())) > 30);
  }
  CHECK((damaged == 0 || fixed == clean).all());
}

TEST_CASE("a note that starts or stops inside a gap is not spread through it") {
  for (const double sign : {1, -1}) {
    // The gap is from 0.96 to 1.04 s, and the note sounds in its last or first 2 ms.
    const auto note = [=](double t) {
      return sign * (t - 1) > 0.038 ? 0.3 * (sine(211.3, t) + sine(422.6, t) / 2) : 0;
    };
    const Samples clean = synthesised(2, note) + 0.003 * noise(16000, 1, 1);
    const Samples fixed = repaired(clean, marking({{0.96, 1.04}}));
    CAPTURE(sign);
    CHECK(snr(rows_of(clean, 0.96, 1.04), rows_of(fixed, 0.96, 1.04)) > 0);
  }
}

TEST_CASE("gaps in sound that cannot be foreseen gain on silence, and none loses much") {
  // Syllables with a pitch and a level of their own, too long for a gap to hide one whole.
  Samples draws = noise(100, 2, 3);
  draws /= draws.abs().maxCoeff();
  const auto voice = [&](double t) {
    const auto syllable = static_cast<Index>(t / 0.1);
    const double pitch = 180 * std::exp(0.3 * draws(syllable, 0));
    return 0.03 * std::exp(3 * draws(syllable, 1)) * (sine(pitch, t) + sine(2 * pitch, t) / 2);
  };
  const Samples clean = synthesised(6, voice) + 0.001 * noise(48000, 1, 1);
  std::vector<Label> labels;
  for (int n = 1; n < 30; ++n) labels.push_back({0.193 * n, 0.193 * n + 0.08});
  const Samples fixed = repaired(clean, marking(labels));
  Samples muted = clean;
  for (const Label& label : labels) {
    CAPTURE(label.start);
    CHECK(snr(rows_of(clean, label.start, label.end), rows_of(fixed, label.start, label.end)) > -3);
    muted.middleRows(samples_in(label.start, kTakeRate), samples_in(0.08, kTakeRate)).setZero();
  }
  CHECK(snr(clean, fixed) > snr(clean, muted));
}

TEST_CASE("what a region holds has no effect on the result") {
  const Samples clean = take(2);
  Samples damaged = clean;
  damaged.middleRows(6000, 400) += 5 * noise(400, 1, 9);
  const RepairOptions options = marking({{0.75, 0.8}});
  const Samples fixed = repaired(damaged, options);
  CHECK((fixed == repaired(clean, options)).all());
  CHECK((damaged != clean || fixed == clean).all());
  CHECK(snr(rows_of(clean, 0.75, 0.8), rows_of(fixed, 0.75, 0.8)) > 15);
}

TEST_CASE("a region with frequencies loses only those") {
  const Samples clean =
      synthesised(12, [](double t) { return 0.1 * sine(300, t) + 0.1 * sine(2500, t); });
  for (const double end : {1.2, 11.0}) {  // interpolated, and too long for that
    CAPTURE(end);
    const Samples whistle = synthesised(12, [=](double t) {
      return sine(1000, t) * std::clamp(std::min(t - 1, end - t) / 0.03, 0.0, 1.0);
    });
    const Samples fixed =
        repaired(clean + whistle, marking({{1, end, "", FrequencyBand{800, 1200}}}));
    CHECK(snr(rows_of(clean, 1, end), rows_of(fixed, 1, end)) > 25);
    CHECK(amplitude_at(1000, rows_of(fixed, 1, end)) < 1e-3);
    CHECK((rows_of(fixed, 0, 1 - kBandSpread) == rows_of(clean, 0, 1 - kBandSpread)).all());
    CHECK((rows_of(fixed, end + kBandSpread, 12) == rows_of(clean, end + kBandSpread, 12)).all());
  }
}

TEST_CASE("a note inside a short region's band is rebuilt") {
  const Samples clean = synthesised(2, [](double t) { return 0.1 * sine(900, t); });
  const Samples beep = synthesised(
      2, [](double t) { return sine(1100, t) * std::max(0.0, 1 - std::abs(t - 1.05) / 0.05); });
  const Samples fixed = repaired(clean + beep, marking({{1, 1.1, "", FrequencyBand{600, 1600}}}));
  CHECK(snr(rows_of(clean, 1, 1.1), rows_of(fixed, 1, 1.1)) > 25);
}

TEST_CASE("a region too long to rebuild fades to silence, with no burst") {
  const Samples clean = synthesised(22, [](double t) { return 0.3 * sine(211.3, t); });
  const Samples fixed = repaired(clean, marking({{0, 0.6}, {1, 20}, {21.9, 22}}));
  CHECK(fixed.abs().maxCoeff() <= 0.3);
  CHECK((rows_of(fixed, 1.25, 19.75) == 0).all());
  for (const double edge : {0.59, 1.0, 19.99, 21.9}) {
    CAPTURE(edge);
    CHECK(snr(rows_of(clean, edge, edge + 0.01), rows_of(fixed, edge, edge + 0.01)) > 30);
  }
}

TEST_CASE("regions in silence, in tiny files and over everything give finite audio") {
  for (const Index length : {1, 2, 7, 100, 9000}) {
    for (const double gain : {0, 1}) {
      const Samples sound = gain * noise(length, 1, 1);
      const double seconds = static_cast<double>(length) / kTakeRate;
      for (const Label& label : {Label{0, seconds}, Label{seconds / 3, seconds / 2},
                                 Label{0, seconds, "", FrequencyBand{1, 3999}}}) {
        CHECK((repaired(sound, marking({label})).abs() <= 2 * sound.abs().maxCoeff()).all());
      }
      CHECK(repaired(sound, {{{{0, seconds, "clipping"}}}, Search::kAllAndClicks}).allFinite());
    }
  }
}

TEST_CASE("a repair depends on neither the thread count nor the level") {
  const Samples damaged =
      with_dropouts(clipped(take(1.5, 2), -0.08, 0.08), {{3000, 3100}, {3200, 3300}});
  Samples alone;
  with_threads(1, [&] { alone = repaired(damaged); });
  with_threads(5, [&] { CHECK((repaired(damaged) == alone).all()); });
  CHECK((repaired(damaged * 0x1p-17) == alone * 0x1p-17).all());
}

TEST_CASE("findings that are passed back as labels give the same repair") {
  Samples damaged = take(1.5, 2);
  damaged.col(0) = clipped(damaged.col(0), -0.08, 0.08);
  damaged.col(1) = with_dropouts(damaged.col(1), {{3001, 3100}}, true);
  const std::string text =
      format_labels(labels_of(faults_in(damaged), {kTakeRate, 2, damaged.rows()}));
  CHECK(contains(text, "0.375125\t0.387500\tdropout (channel 2)\n"));
  CHECK((repaired(damaged, marking(parse_labels(text, ""))) == repaired(damaged)).all());
}

}  // namespace
}  // namespace stemfill::test
